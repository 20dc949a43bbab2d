import { canSee, personHas, tokenMay } from "../core/access.js";
import type { ApiRequest, ApiResponse } from "../core/http.js";
import type { Hub } from "../core/hub.js";
import type { HostedRepository } from "../hosted-repository.js";
import type { Actor } from "../model/types.js";
import { git } from "./command.js";
import { parsePush, receivePush } from "./receive-pack.js";

export const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

function refuse(status: number, text: string): ApiResponse {
  const challenge = status === 401 ? { "www-authenticate": 'Basic realm="GitHub"' } : undefined;
  return { status, headers: { "content-type": "text/plain", ...challenge }, body: `${text}\n` };
}

function denial(repo: HostedRepository | undefined, actor: Actor, writes: boolean): ApiResponse | undefined {
  const visible = repo && canSee(repo, actor);
  if (actor.kind === "anonymous" && (writes || !visible)) return refuse(401, "No anonymous access.");
  if (!visible || (!writes && !tokenMay(repo, actor, "contents", "read"))) return refuse(404, "Repository not found.");
  if (!writes || (tokenMay(repo, actor, "contents", "write") && personHas(repo, actor, "write"))) return undefined;
  return refuse(403, `Permission to ${repo.fullName}.git denied to ${actor.user.login}.`);
}

async function httpBackend(
  gitDir: string,
  endpoint: string,
  url: URL,
  request: ApiRequest,
  input: Buffer,
): Promise<ApiResponse> {
  const { headers } = request;
  const env = {
    GIT_PROJECT_ROOT: gitDir,
    GIT_HTTP_EXPORT_ALL: "1",
    PATH_INFO: `/${endpoint}`,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: headers["content-type"] ?? "",
    CONTENT_LENGTH: String(input.length),
    HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
    GIT_PROTOCOL: headers["git-protocol"] ?? "",
  };
  // When upload-pack fails, its output holds the reason that the client should see.
  const output: Buffer = await git(gitDir, ["http-backend"], { input, env }).catch((error) => error.stdout);
  const end = output.indexOf("\r\n\r\n");
  if (end < 0) return refuse(500, "Internal Server Error");
  const fields = output
    .toString("latin1", 0, end)
    .split("\r\n")
    .map((line) => line.split(": "));
  const { Status: status = "200", ...rest } = Object.fromEntries(fields);
  return { status: Number.parseInt(status, 10), headers: rest, body: output.subarray(end + 4) };
}

export function serveGit(hub: Hub, request: ApiRequest, url: URL, body: Buffer): Promise<ApiResponse> {
  const [, name = "", endpoint = ""] = GIT_PATH.exec(url.pathname) ?? [];
  const repo = hub.repository(name) as HostedRepository | undefined;
  const push = endpoint === "git-receive-pack" ? parsePush(body) : undefined;
  const refs = push?.updates.map(({ ref }) => ref);
  const writes = push !== undefined || url.searchParams.get("service") === "git-receive-pack";
  const details = {
    kind: refs?.length ? "push" : "git",
    method: request.method,
    path: url.pathname,
    query: url.search,
    refs,
  } as const;
  return hub.receive(hub.authenticate(request.headers.authorization), details, () => {
    const actor = hub.authenticate(request.headers.authorization);
    if (!actor)
      return refuse(401, "Invalid username or token. Password authentication is not supported for Git operations.");
    const denied = denial(repo, actor, writes);
    if (denied || !repo) return denied as ApiResponse;
    const backend = (input: Buffer): Promise<ApiResponse> => httpBackend(repo.gitDir, endpoint, url, request, input);
    if (!push || !refs?.length) return backend(body);
    // A push outlives a client that is killed meanwhile, and `settled` must wait for its events.
    const received = repo.oneAtATime(() => receivePush(repo, actor, push, backend));
    hub.deliveries.track(received);
    return received;
  });
}
