import { requireScope } from "../core/access.js";
import { found, HttpError } from "../core/http.js";
import type { Call } from "../core/route.js";
import { isPull } from "../model/issues.js";
import type { Issue, Pull } from "../model/types.js";

/** The issues API serves pull requests too, under their own permission. */
export const THREAD = "issues|pull_requests";

export function permitted({ repo, actor }: Call, issue: Issue, level: "read" | "write"): Issue {
  requireScope(repo, actor, [issue.pull ? "pull_requests" : "issues"], level);
  return issue;
}

export function issueOf(call: Call, level: "read" | "write" = "read"): Issue {
  const issue = found(call.repo.issues[call.params.issue_number - 1]);
  if (issue.removed === "deleted") throw new HttpError(410, "This issue was deleted");
  return permitted(call, found(!issue.removed && issue), level);
}

export function pullOf({ repo, params }: Call): Pull {
  const issue = found(repo.issues[params.pull_number - 1]);
  return found(isPull(issue) && issue);
}

export function commitOf({ repo }: Call, name: string, status = 422): string {
  const sha = repo.resolve(name);
  if (!sha) throw new HttpError(status, `No commit found for SHA: ${name}`);
  return sha;
}

type Dated = { id: number; createdAt: string; updatedAt: string };

/** Applies `since`, `sort` and `direction` to items that are in order of creation. */
export function ordered<T extends Dated>({ query }: Call, items: T[], usual: "asc" | "desc"): T[] {
  const since = query.since ? Date.parse(query.since) : undefined;
  const kept = since === undefined ? items : items.filter(({ updatedAt }) => Date.parse(updatedAt) >= since);
  const sorted = query.sort === "updated" ? kept.toSorted((a, b) => a.updatedAt.localeCompare(b.updatedAt)) : kept;
  return (query.direction ?? usual) === "desc" ? sorted.toReversed() : sorted;
}

export function inState({ query: { state = "open" } }: Call, issue: Issue): boolean {
  return !issue.removed && (state === "all" || issue.state === state);
}
