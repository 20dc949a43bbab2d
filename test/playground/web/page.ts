import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ApiRequest, ApiResponse } from "../../local-github/core/http.js";
import { describeSkip } from "../../local-github/index.js";
import { ROOT, type Stage } from "../stage.js";

const BROWSER = fileURLToPath(new URL("browser", import.meta.url));
const LIBRARIES = {
  "markdown-it.js": "markdown-it/dist/browser/markdown-it.umd.min.js",
  "task-lists.js": "markdown-it-task-lists/dist/markdown-it-task-lists.min.js",
  "purify.js": "dompurify/dist/purify.min.js",
  "mermaid.js": "@mermaid-js/tiny/dist/mermaid.tiny.js",
};
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".json": "application/json" };
const POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

function respond(extension: string, body: string | Buffer, status = 200): ApiResponse {
  const type = `${TYPES[extension] ?? "text/plain"}; charset=utf-8`;
  return { status, headers: { "content-type": type, "content-security-policy": POLICY }, body };
}

/**
 * Serves the web page at the local GitHub's own address, so that every link in a comment leads to a page.
 * Returns the repository's.
 */
export function servePage({ github, repo }: Stage): string {
  const files = new Map([
    ...readdirSync(BROWSER).map((name) => [name, join(BROWSER, name)] as const),
    ...Object.entries(LIBRARIES).map(([name, path]) => [name, join(ROOT, "node_modules", path)] as const),
  ]);
  let changes = 0;
  for (const event of ["change", "job", "skip"] as const) github.on(event, () => changes++);

  function page({ method, url, headers }: ApiRequest): ApiResponse | undefined {
    if (method !== "GET") return undefined;
    const { pathname } = new URL(url);
    if (pathname === "/" || `${pathname}/`.startsWith(`/${repo.fullName}/`))
      return respond(".html", readFileSync(join(BROWSER, "index.html")));
    const name = /^\/_page\/(.*)/.exec(pathname)?.[1];
    if (name === undefined) return undefined;
    // The session holds every user's token, which a site whose name resolves to loopback must not read.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? "")) return respond("", `Use ${github.url}.`, 403);
    if (name === "session") return respond(".json", JSON.stringify({ repo: repo.fullName, tokens: github.tokens }));
    // GitHub's API gives no check run's buttons back.
    if (name === "buttons") {
      const shown = [...repo.checkRuns.values()].filter(({ status }) => status === "completed");
      return respond(".json", JSON.stringify(Object.fromEntries(shown.map(({ id, actions }) => [id, actions]))));
    }
    if (name === "skips") {
      return respond(
        ".json",
        JSON.stringify(github.skips.map((skip) => ({ run: skip.runId, text: describeSkip(skip) }))),
      );
    }
    if (name === "pulse") {
      const running = github.jobs.filter(({ status }) => status !== "completed").length;
      return respond(".json", JSON.stringify({ changes, running }));
    }
    const file = files.get(name);
    return file ? respond(extname(name), readFileSync(file)) : respond("", "Not found", 404);
  }

  const api = github.handle.bind(github);
  github.handle = async (request) => page(request) ?? api(request);
  return repo.htmlUrl;
}
