import { tokenMay } from "../core/access.js";
import { found, HttpError } from "../core/http.js";
import type { Hub } from "../core/hub.js";
import { type Call, ok, paged, route } from "../core/route.js";
import { type Json, userJson } from "../json/accounts.js";
import type { Team, User } from "../model/types.js";

function profileJson(hub: Hub, user: User): Json {
  const unset = ["bio", "blog", "company", "email", "hireable", "location", "name"].map((key) => [key, null]);
  const counts = ["followers", "following", "public_gists", "public_repos"].map((key) => [key, 0]);
  const dates = { created_at: "2020-01-01T00:00:00Z", updated_at: "2020-01-01T00:00:00Z" };
  return { ...userJson(hub, user), ...Object.fromEntries([...unset, ...counts]), ...dates, user_view_type: "public" };
}

/** To a token without `members`, a team looks just like a team that does not exist. */
function teamOf({ hub, actor, params }: Call): Team {
  found(
    actor.kind === "user"
      ? actor.user.role !== "none"
      : "permissions" in actor && tokenMay(undefined, actor, "members", "read"),
  );
  return found(hub.teams.find(({ org, slug }) => org === params.org && slug === params.team_slug));
}

export const accountRoutes = [
  route("GET /user", "any", "none", ({ hub, actor }) => {
    if (actor.kind === "anonymous") throw new HttpError(401, "Requires authentication");
    if (actor.kind !== "user") throw new HttpError(403, "Resource not accessible by integration");
    return ok(profileJson(hub, actor.user));
  }),
  route("GET /users/{username}", "any", "none", ({ hub, params }) =>
    ok(profileJson(hub, found(hub.user(params.username)))),
  ),
  route("GET /rate_limit", "any", "none", ({ hub, actor }) => {
    const resources = Object.fromEntries(
      ["core", "graphql", "search"].map((name) => [name, hub.quotas.usage(actor, name)]),
    );
    return ok({ resources, rate: resources.core });
  }),
  route("GET /orgs/{org}/teams/{team_slug}/memberships/{username}", "any", "none", (call) => {
    found(teamOf(call).members.some((login) => login.toLowerCase() === call.params.username.toLowerCase()));
    return ok({ url: call.url.href, role: "member", state: "active" });
  }),
  route("GET /orgs/{org}/teams/{team_slug}/members", "any", "none", (call) =>
    paged(call, teamOf(call).members, (login) => userJson(call.hub, found(call.hub.user(login)))),
  ),
];
