import { createHash } from "node:crypto";
import { runAutoMerges } from "../model/merging.js";
import type { Repository } from "../model/repository.js";
import type { Actor } from "../model/types.js";
import { routes } from "../routes/index.js";
import { canSee, requireRole, requireScope } from "./access.js";
import { type ApiRequest, type ApiResponse, found, HttpError, jsonResponse } from "./http.js";
import type { Hub } from "./hub.js";
import { requestProblem, responseProblem } from "./openapi.js";
import type { Reply, Route } from "./route.js";

const API_VERSIONS = ["2022-11-28", "2026-03-10"];

function parseBody(request: ApiRequest, route: Route): unknown {
  if (!request.body) return {};
  try {
    const body = JSON.parse(request.body) ?? {};
    // GitHub still takes a bare list of labels, though it no longer describes that form.
    return Array.isArray(body) && route.path.endsWith("/labels") ? { labels: body } : body;
  } catch {
    throw new HttpError(400, "Problems parsing JSON");
  }
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new HttpError(400, "Bad Request");
  }
}

function encode(reply: Reply, request: ApiRequest): ApiResponse {
  const response: ApiResponse =
    reply.json === undefined
      ? { status: reply.status, headers: { ...reply.headers }, body: reply.raw }
      : jsonResponse(reply.status, reply.json, reply.headers);
  if (request.method !== "GET" || reply.status !== 200) return response;
  // The tag covers this page's body alone, so a full page stays "not modified" when a later page appears.
  const tag = `"${createHash("sha1")
    .update(response.body ?? "")
    .digest("hex")}"`;
  response.headers.etag = `W/${tag}`;
  return request.headers["if-none-match"]?.includes(tag) ? { status: 304, headers: { etag: `W/${tag}` } } : response;
}

function dispatch(hub: Hub, actor: Actor, request: ApiRequest, url: URL): ApiResponse {
  const { method } = request;
  const report = (kind: "route" | "request" | "response", message: string): void => {
    hub.violations.push({ kind, request: `${method} ${url.pathname}`, message });
  };
  const version = request.headers["x-github-api-version"];
  if (version && !API_VERSIONS.includes(version)) throw new HttpError(400, `API version ${version} is not supported.`);
  const route = routes.find((candidate) => candidate.method === method && candidate.pattern.test(url.pathname));
  if (!route) {
    report("route", "The local GitHub does not serve this route");
    throw new HttpError(404, "Not Found");
  }
  const groups = Object.entries(route.pattern.exec(url.pathname)?.groups ?? {});
  const params = Object.fromEntries(groups.map(([name, value]) => [name, decode(value)]));
  const [scope] = route.scopes;
  if ((scope === "jwt") !== (actor.kind === "app")) throw new HttpError(401, "Bad credentials");
  const repo = params.repo && scope !== "jwt" ? found(hub.repository(`${params.owner}/${params.repo}`)) : undefined;
  if (repo) found(canSee(repo, actor));
  if (actor.kind === "anonymous" && method !== "GET" && scope !== "code")
    throw new HttpError(401, "Requires authentication");
  if (scope !== "any") requireScope(repo, actor, route.scopes, method === "GET" ? "read" : "write");
  if (repo) requireRole(repo, actor, route.role);

  const query = Object.fromEntries(url.searchParams);
  const body = parseBody(request, route);
  const checked = hub.checksOpenApi && route.described;
  const problem = checked && requestProblem(route, query, body);
  if (problem) {
    report("request", problem);
    throw new HttpError(422, `Invalid request.\n\n${problem}`);
  }
  const accept = request.headers.accept ?? "";
  const reply = route.handler({ hub, actor, repo: repo as Repository, url, params, query, body, accept });
  const post = reply.json as { body?: string | null } | undefined;
  if (repo && /\.(full|html)\+json/.test(accept) && post?.body !== undefined)
    reply.json = { ...post, body_html: hub.uploads.render(repo, post.body) };
  const mismatch = checked && reply.raw === undefined && responseProblem(route, reply.status, reply.json);
  if (mismatch) report("response", mismatch);
  if (repo && method !== "GET") {
    runAutoMerges(repo);
    hub.emit("change", repo);
  }
  return encode(reply, request);
}

export function answer(hub: Hub, actor: Actor | undefined, request: ApiRequest, url: URL): ApiResponse {
  if (!actor) return new HttpError(401, "Bad credentials").toResponse();
  let response: ApiResponse;
  try {
    hub.quotas.admit(actor, request, url.pathname);
    response = dispatch(hub, actor, request, url);
  } catch (error) {
    if (!(error instanceof HttpError)) {
      const message = (error as Error).stack ?? String(error);
      hub.violations.push({ kind: "crash", request: `${request.method} ${url.pathname}`, message });
    }
    response = (error instanceof HttpError ? error : new HttpError(500, "Server Error")).toResponse();
  }
  const quota = hub.quotas.charge(actor, url.pathname, response.status);
  response.headers = { date: new Date(hub.now()).toUTCString(), ...quota, ...response.headers };
  return response;
}
