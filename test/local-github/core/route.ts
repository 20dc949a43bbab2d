import type { Repository } from "../model/repository.js";
import type { Actor, Role } from "../model/types.js";
import type { Hub } from "./hub.js";

export interface Call {
  hub: Hub;
  actor: Actor;
  /** Set on every route under /repos. */
  repo: Repository;
  url: URL;
  params: any;
  query: Record<string, string | undefined>;
  body: any;
  accept: string;
}

export interface Reply {
  status: number;
  json?: unknown;
  raw?: Buffer | string;
  headers?: Record<string, string>;
}

export interface Route {
  method: string;
  /** As the OpenAPI description spells it. */
  path: string;
  pattern: RegExp;
  /** A token needs any one of these: at `read` for GET, else at `write`. `jwt` is an App as itself; `code` needs nothing. */
  scopes: string[];
  /** The least role a person needs; "none" admits whoever can see the repository. */
  role: Role;
  described: boolean;
  handler: (call: Call) => Reply;
}

function parameterPattern(name: string): string {
  if (["path", "ref", "branch", "basehead"].includes(name)) return name === "path" ? ".*" : ".+";
  return /_(number|id)$/.test(name) && name !== "workflow_id" ? "\\d+" : "[^/]+";
}

/** In `signature`, `~` stands for /repos/{owner}/{repo}; `scopes` are separated by `|`. */
export function route(signature: string, scopes: string, role: Role, handler: Route["handler"]): Route {
  const [method = "", path = ""] = signature.replace("~", "/repos/{owner}/{repo}").split(" ");
  const source = path
    .replace(/\{([\w-]+)\}/g, (_, name: string) => `(?<${name}>${parameterPattern(name)})`)
    .replace("/(?<path>", "(?:/|$)(?<path>");
  return {
    method,
    path,
    pattern: new RegExp(`^${source}$`),
    scopes: scopes.split("|"),
    role,
    described: true,
    handler,
  };
}

/** For what GitHub serves although its OpenAPI description does not list it. */
export function undescribed(served: Route): Route {
  return { ...served, described: false };
}

export const ok = (json: unknown): Reply => ({ status: 200, json });
export const created = (json: unknown): Reply => ({ status: 201, json });
export const NO_CONTENT: Reply = { status: 204 };

/** Renders only the page that was asked for. */
export function paged<T>(
  { hub, url, query }: Call,
  items: readonly T[],
  render: (item: T) => unknown,
  wrap: (page: unknown[]) => unknown = (page) => page,
): Reply {
  const size = Math.min(Math.max(Number(query.per_page) || 30, 1), hub.faults.longestPage);
  const page = Math.max(Number(query.page) || 1, 1);
  const last = Math.max(Math.ceil(items.length / size), 1);
  const targets = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
  const link = Object.entries(targets).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set("page", String(number));
    return `<${target}>; rel="${relation}"`;
  });
  const json = wrap(items.slice((page - 1) * size, page * size).map((item) => render(item)));
  return { status: 200, json, headers: link.length > 0 ? { link: link.join(", ") } : {} };
}

export function counted<T>(call: Call, key: string, items: readonly T[], render: (item: T) => unknown): Reply {
  return paged(call, items, render, (page) => ({ total_count: items.length, [key]: page }));
}
