import { gunzipSync } from "node:zlib";
import { canSee, personHas, tokenMay } from "../core/access.js";
import type { ApiRequest, ApiResponse } from "../core/http.js";
import type { Hub } from "../core/hub.js";
import type { HostedRepository } from "../hosted-repository.js";
import type { Actor } from "../model/types.js";
import { git } from "./command.js";
import { FLUSH, packet } from "./pkt-line.js";
import { parsePush, receivePush } from "./receive-pack.js";

export const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;
const SERVICES = ["git-upload-pack", "git-receive-pack"];

function refuse(status: number, text: string): ApiResponse {
  const challenge = status === 401 ? { "www-authenticate": 'Basic realm="GitHub"' } : undefined;
  return { status, headers: { "content-type": "text/plain", ...challenge }, body: `${text}\n` };
}

export function denial(repo: HostedRepository | undefined, actor: Actor, writes: boolean): ApiResponse | undefined {
  const visible = repo && canSee(repo, actor);
  if (actor.kind === "anonymous" && (writes || !visible)) return refuse(401, "No anonymous access.");
  if (!visible || (!writes && !tokenMay(repo, actor, "contents", "read"))) return refuse(404, "Repository not found.");
  if (!writes || (tokenMay(repo, actor, "contents", "write") && personHas(repo, actor, "write"))) return undefined;
  return refuse(403, `Permission to ${repo.fullName}.git denied to ${actor.user.login}.`);
}

/** What a client of protocol 2 is told first. It lists no refs, so it is the same for every repository. */
let capabilities: Promise<Buffer> | undefined;

/** The smart protocol, https://git-scm.com/docs/http-protocol, with half the processes of `git http-backend`. */
async function runService(gitDir: string, service: string, request: ApiRequest, body: Buffer): Promise<ApiResponse> {
  const env = { GIT_PROTOCOL: request.headers["git-protocol"] ?? "" };
  const run = (input: Buffer, ...options: string[]): Promise<Buffer> =>
    git(gitDir, [service.replace("git-", ""), "--stateless-rpc", ...options, "."], { input, env });
  const reply = (kind: string, ...parts: Buffer[]): ApiResponse => ({
    status: 200,
    headers: { "content-type": `application/x-${service}-${kind}` },
    body: Buffer.concat(parts),
  });
  if (request.method === "POST") {
    const input = request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body;
    // When upload-pack fails, its output holds the reason that the client should see.
    return reply("result", await run(input).catch((error) => error.stdout));
  }
  if (service === "git-upload-pack" && env.GIT_PROTOCOL.includes("version=2")) {
    capabilities ??= run(body, "--advertise-refs");
    return reply("advertisement", await capabilities);
  }
  return reply("advertisement", packet(`# service=${service}\n`), FLUSH, await run(body, "--advertise-refs"));
}

export function serveGit(hub: Hub, request: ApiRequest, url: URL, body: Buffer): Promise<ApiResponse> {
  const [, name = "", endpoint = ""] = GIT_PATH.exec(url.pathname) ?? [];
  const repo = hub.repository(name) as HostedRepository | undefined;
  const push = endpoint === "git-receive-pack" ? parsePush(body) : undefined;
  const refs = push?.updates.map(({ ref }) => ref);
  const service = endpoint === "info/refs" ? (url.searchParams.get("service") ?? "") : endpoint;
  const writes = push !== undefined || service === "git-receive-pack";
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
    if (!SERVICES.includes(service)) return refuse(403, "Please upgrade your git client.");
    const backend = (input: Buffer): Promise<ApiResponse> => runService(repo.gitDir, service, request, input);
    if (!push || !refs?.length) return backend(body);
    // A push outlives a client that is killed meanwhile, and `settled` must wait for its events.
    const received = repo.oneAtATime(() => receivePush(repo, actor, push, backend));
    hub.deliveries.track(received);
    return received;
  });
}
