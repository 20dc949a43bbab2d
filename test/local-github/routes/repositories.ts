import { hasRole } from "../core/access.js";
import { found, invalid } from "../core/http.js";
import { type Call, NO_CONTENT, ok, paged, type Reply, route } from "../core/route.js";
import { type Json, repositoryJson, userJson } from "../json/accounts.js";
import type { Repository } from "../model/repository.js";
import { ROLES, type Role, type User } from "../model/types.js";

const LEGACY = { none: "none", read: "read", triage: "read", write: "write", maintain: "write", admin: "admin" };
const ALIASES: Record<string, string> = { pull: "read", push: "write" };

function permissionsJson(role: Role): Json {
  const names = ["pull", "triage", "push", "maintain", "admin"];
  return Object.fromEntries(names.map((name) => [name, hasRole(role, (ALIASES[name] ?? name) as Role)]));
}

/** Every person can read a public repository, and the permission endpoint says so. */
function effectiveRole(repo: Repository, user: User): Role {
  const role = repo.roleOf(user);
  return role === "none" && !repo.settings.private && user.type === "User" ? "read" : role;
}

function collaboratorJson(repo: Repository, user: User): Json {
  const role = effectiveRole(repo, user);
  return { ...userJson(repo.hub, user), role_name: role === "none" ? "" : role, permissions: permissionsJson(role) };
}

function personOf({ hub, params }: Call): User {
  return found(hub.user(params.username), `${params.username} is not a user`);
}

function show({ repo, actor }: Call): Reply {
  return ok({ ...repositoryJson(repo), permissions: permissionsJson(effectiveRole(repo, actor.user)) });
}

export const repositoryRoutes = [
  route("GET ~", "metadata", "none", show),
  route("PATCH ~", "administration", "admin", (call) => {
    const { repo, body } = call;
    const { settings } = repo;
    if (body.default_branch && !repo.branchTip(body.default_branch)) {
      throw invalid("Repository", `The branch ${body.default_branch} was not found.`, "default_branch", "invalid");
    }
    if (body.default_branch) repo.setDefaultBranch(body.default_branch);
    settings.private = body.private ?? (body.visibility ? body.visibility === "private" : settings.private);
    settings.description = body.description ?? settings.description;
    settings.allowAutoMerge = body.allow_auto_merge ?? settings.allowAutoMerge;
    settings.deleteBranchOnMerge = body.delete_branch_on_merge ?? settings.deleteBranchOnMerge;
    return show(call);
  }),
  route("GET ~/collaborators", "metadata", "write", (call) => {
    const { hub, repo, query } = call;
    const least = (ALIASES[query.permission ?? "pull"] ?? query.permission) as Role;
    const people = [...hub.users.values()].filter((user) => user.type === "User" && hasRole(repo.roleOf(user), least));
    return paged(call, people, (user) => collaboratorJson(repo, user));
  }),
  route("GET ~/collaborators/{username}", "metadata", "write", (call) => {
    found(call.repo.roleOf(personOf(call)) !== "none");
    return NO_CONTENT;
  }),
  route("PUT ~/collaborators/{username}", "administration", "admin", (call) => {
    const wanted = call.body.permission ?? "push";
    const role = ROLES.find((name) => name === (ALIASES[wanted] ?? wanted));
    if (!role) throw invalid("Repository", "Role is not valid", "permission", "invalid");
    call.repo.roles.set(personOf(call).login, role);
    return NO_CONTENT;
  }),
  route("DELETE ~/collaborators/{username}", "administration", "admin", (call) => {
    call.repo.roles.set(personOf(call).login, "none");
    return NO_CONTENT;
  }),
  route("GET ~/collaborators/{username}/permission", "metadata", "write", (call) => {
    const person = personOf(call);
    const user = collaboratorJson(call.repo, person);
    return ok({ permission: LEGACY[effectiveRole(call.repo, person)], role_name: user.role_name, user });
  }),
];
