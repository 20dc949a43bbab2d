import { found, HttpError } from "../core/http.js";
import { type Call, created, NO_CONTENT, ok, paged, route } from "../core/route.js";
import type { Json } from "../json/accounts.js";
import { rulesFor } from "../model/rules.js";
import type { Ruleset } from "../model/types.js";

function rulesetJson({ repo }: Call, ruleset: Ruleset): Json {
  return { ...ruleset, source_type: "Repository", source: repo.fullName };
}

function rulesetOf({ repo, params }: Call): Ruleset {
  return found(repo.rulesets.find(({ id }) => id === Number(params.ruleset_id)));
}

export const rulesetRoutes = [
  route("GET ~/rulesets", "metadata", "none", (call) =>
    paged(call, call.repo.rulesets, (ruleset) => {
      const { rules: _rules, conditions: _conditions, bypass_actors: _actors, ...summary } = rulesetJson(call, ruleset);
      return summary;
    }),
  ),
  route("POST ~/rulesets", "administration", "admin", (call) => {
    const { hub, repo, body } = call;
    if (repo.rulesets.some(({ name }) => name === body.name))
      throw new HttpError(422, "Validation Failed", ["Name must be unique"]);
    const ruleset = { target: "branch", bypass_actors: [], conditions: {}, rules: [], ...body, id: hub.nextId() };
    repo.rulesets.push(ruleset);
    return created(rulesetJson(call, ruleset));
  }),
  route("GET ~/rulesets/{ruleset_id}", "metadata", "none", (call) => ok(rulesetJson(call, rulesetOf(call)))),
  route("PUT ~/rulesets/{ruleset_id}", "administration", "admin", (call) =>
    ok(rulesetJson(call, Object.assign(rulesetOf(call), call.body))),
  ),
  route("DELETE ~/rulesets/{ruleset_id}", "administration", "admin", (call) => {
    call.repo.rulesets.splice(call.repo.rulesets.indexOf(rulesetOf(call)), 1);
    return NO_CONTENT;
  }),
  route("GET ~/rules/branches/{branch}", "metadata", "none", (call) =>
    paged(call, rulesFor(call.repo, `refs/heads/${call.params.branch}`), (rule) => ({
      ...rule,
      ruleset_source_type: "Repository",
      ruleset_source: call.repo.fullName,
    })),
  ),
];
