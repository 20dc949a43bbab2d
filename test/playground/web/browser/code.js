import { get, list } from "./api.js";
import { box, commitLink, fill, h, link } from "./dom.js";
import { diffLines, markdown } from "./markdown.js";
import { readThread, threadHead } from "./thread.js";

function diffs(files) {
  return files.map(({ filename, blob_url, status, additions, deletions, patch }) =>
    box(
      [h("a", { href: blob_url }, h("code", filename)), ` ${status}, +${additions} −${deletions}`],
      patch && h("pre", diffLines(patch)),
    ),
  );
}

export function filesPage(main, number) {
  return async () => {
    const [{ issue, pull }, files] = await Promise.all([readThread(number), list(`~/pulls/${number}/files`)]);
    fill(main, threadHead(issue, pull), diffs(files));
  };
}

export async function commitPage(main, ref) {
  const { sha, commit, files } = await get(`~/commits/${ref}`);
  fill(main, box([commitLink(sha), " by ", h("b", commit.author.name)], h("pre", commit.message)), diffs(files));
}

export async function comparePage(main, from, to) {
  const { files } = await get(`~/compare/${from}...${to}`);
  fill(main, h("h1", "Comparing ", commitLink(from), " and ", commitLink(to)), diffs(files));
}

function fileView(name, base64) {
  const text = new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
  if (/\.md$/i.test(name) && !/^#L\d/.test(location.hash)) return markdown(text, { breaks: false });
  const lines = text.replace(/\n$/, "").split("\n");
  return h(
    "pre.numbered",
    lines.map((line, index) => h("span.line", { id: `L${index + 1}` }, `${line}\n`)),
  );
}

export async function contentPage(main, ref, path) {
  const found = await get(`~/contents/${path}?ref=${ref}`);
  const view = Array.isArray(found)
    ? found.map(({ name, type, html_url }) => h("div.row", h("a", { href: html_url }, name, type === "dir" && "/")))
    : fileView(found.name, found.content);
  fill(main, box([link(`tree/${ref}`, h("code", ref.slice(0, 7))), ` / ${decodeURIComponent(path)}`], view));
}
