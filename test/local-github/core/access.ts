import type { Repository } from "../model/repository.js";
import { type Actor, ROLES, type Role } from "../model/types.js";
import { HttpError } from "./http.js";

export type Level = "read" | "write";

export function hasRole(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export function canSee(repo: Repository, actor: Actor): boolean {
  return !repo.settings.private || ("repo" in actor ? actor.repo === repo : repo.roleOf(actor.user) !== "none");
}

/** Tokens are held to their permissions in their own repository even where anyone could read the same data. */
export function tokenMay(repo: Repository | undefined, actor: Actor, scope: string, level: Level): boolean {
  if (!("permissions" in actor)) return true;
  if (repo && repo !== actor.repo) return level === "read";
  const held = scope === "metadata" ? "read" : actor.permissions[scope];
  return held === "write" || held === level;
}

/** Any one of `scopes` will do. People are judged by role instead. */
export function requireScope(repo: Repository | undefined, actor: Actor, scopes: string[], level: Level): void {
  if (scopes.some((scope) => tokenMay(repo, actor, scope, level))) return;
  const accepted = scopes.map((scope) => `${scope}=${level}`).join("; ");
  throw new HttpError(403, "Resource not accessible by integration", undefined, {
    "x-accepted-github-permissions": accepted,
  });
}

export function personHas(repo: Repository, actor: Actor, needed: Role): boolean {
  return "permissions" in actor || hasRole(repo.roleOf(actor.user), needed);
}

export function requireRole(repo: Repository, actor: Actor, needed: Role): void {
  if (personHas(repo, actor, needed)) return;
  if (actor.kind === "anonymous") throw new HttpError(401, "Requires authentication");
  throw new HttpError(403, `Must have ${needed === "admin" ? "admin rights" : "push access"} to Repository.`);
}
