import { requireScope } from "../core/access.js";
import { found, HttpError } from "../core/http.js";
import { type Call, ok, type Reply, route } from "../core/route.js";
import { entryAt, type TreeEntry } from "../git/backend.js";
import type { Json } from "../json/accounts.js";
import { encodePath, gitCommitJson } from "../json/git.js";
import { signature } from "../model/mergeability.js";
import type { Repository } from "../model/repository.js";
import { moveUnderRules, rawReply, wrappedBase64 } from "./git-data.js";

const KINDS = { blob: "file", tree: "dir", commit: "submodule" };
const INLINE_LIMIT = 1024 * 1024;

function entryJson(repo: Repository, commit: string, path: string, entry: TreeEntry): Json {
  const self = `${repo.apiUrl}/contents/${encodePath(path)}?ref=${commit}`;
  const git = `${repo.apiUrl}/git/${entry.type}s/${entry.sha}`;
  const html = `${repo.htmlUrl}/${entry.type}/${commit}/${encodePath(path)}`;
  return {
    type: KINDS[entry.type],
    name: entry.path,
    path,
    sha: entry.sha,
    size: entry.size ?? 0,
    url: self,
    git_url: git,
    html_url: html,
    download_url: entry.type === "blob" ? html.replace("/blob/", "/raw/") : null,
    _links: { self, git, html },
  };
}

function read({ repo, params, query, accept }: Call): Reply {
  const path = params.path.replace(/\/$/, "");
  const commit = found(repo.resolve(query.ref || "HEAD"), `No commit found for the ref ${query.ref}`);
  const entry = path ? found(entryAt(repo.git, commit, path)) : undefined;
  if (entry?.type !== "blob") {
    const children = found(repo.git.list(commit, path)).slice(0, 1000);
    return ok(children.map((child) => entryJson(repo, commit, path ? `${path}/${child.path}` : child.path, child)));
  }
  const content = found(repo.git.blob(entry.sha));
  if (/\.raw\b/.test(accept)) return rawReply(content);
  const inline =
    content.length > INLINE_LIMIT
      ? { content: "", encoding: "none" }
      : { content: wrappedBase64(content), encoding: "base64" };
  return ok({ ...entryJson(repo, commit, path, entry), ...inline });
}

function write(call: Call, content: Buffer | null): Reply {
  const { repo, actor, body } = call;
  const { path } = call.params;
  if (path.split("/").some((part: string) => ["", ".", "..", ".git"].includes(part))) {
    throw new HttpError(422, "path contains a malformed path component");
  }
  if (path.startsWith(".github/workflows/")) requireScope(repo, actor, ["workflows"], "write");
  const branch = body.branch ?? repo.defaultBranch;
  const parent = found(repo.branchTip(branch), `Branch ${branch} not found`);
  const old = entryAt(repo.git, parent, path);
  if (!content) found(old);
  if (old && !body.sha) throw new HttpError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
  if (old && old.sha !== body.sha) throw new HttpError(409, `${path} does not match ${body.sha}`);
  if (content && repo.settings.secretPattern && content.toString().search(repo.settings.secretPattern) >= 0) {
    throw new HttpError(409, "Repository rule violations found\n\nSecret detected in content\n\n");
  }
  const tree = repo.git.writeTree(parent, { [path]: content });
  const sha = repo.git.writeCommit(tree, [parent], body.message, { ...signature(repo, actor.user), ...body.author });
  moveUnderRules(call, `refs/heads/${branch}`, sha, 409);
  const entry = entryAt(repo.git, sha, path);
  return {
    status: old ? 200 : 201,
    json: { content: entry ? entryJson(repo, sha, path, entry) : null, commit: gitCommitJson(repo, sha) },
  };
}

export const contentRoutes = [
  route("GET ~/contents/{path}", "contents", "none", read),
  route("PUT ~/contents/{path}", "contents", "write", (call) => write(call, Buffer.from(call.body.content, "base64"))),
  route("DELETE ~/contents/{path}", "contents", "write", (call) => write(call, null)),
];
