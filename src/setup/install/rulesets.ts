import type { RestEndpointMethodTypes } from "@octokit/rest";
import type { Api } from "../../github/client/api.js";
import { ROLL_UP } from "../../github/render/checks.js";
import { PROTECTED_REF_PREFIX } from "./layout.js";

type Ruleset = RestEndpointMethodTypes["repos"]["getRepoRuleset"]["response"]["data"];
type RulesetRules = NonNullable<Ruleset["rules"]>;

const CHECK_RULESET = "Towpath";
const RUNS_RULESET = "Towpath runs";

/** Requires the roll-up on the default branch: from the App if there is one, else from any source. */
export async function requireRollUp(api: Api, appId: number | undefined): Promise<string> {
  const existing = await findRuleset(api, CHECK_RULESET);
  const rules = existing?.rules ?? [];
  const before = rules.find((rule) => rule.type === "required_status_checks")?.parameters;
  const others = before?.required_status_checks.filter(({ context }) => context !== ROLL_UP) ?? [];
  const parameters = {
    strict_required_status_checks_policy: false,
    ...before,
    required_status_checks: [...others, { context: ROLL_UP, integration_id: appId }],
  };
  await save(api, CHECK_RULESET, existing, "~DEFAULT_BRANCH", {
    rules: [
      ...rules.filter(({ type }) => type !== "required_status_checks"),
      { type: "required_status_checks", parameters },
    ],
  });
  return CHECK_RULESET;
}

/** Lets the App alone write, move or delete the branches that hold runs. */
export async function protectRuns(api: Api, appId: number): Promise<string> {
  const existing = await findRuleset(api, RUNS_RULESET);
  const rules = existing?.rules ?? [];
  const missing = (["creation", "update", "deletion", "non_fast_forward"] as const).filter(
    (wanted) => !rules.some(({ type }) => type === wanted),
  );
  await save(api, RUNS_RULESET, existing, `${PROTECTED_REF_PREFIX}/**/*`, {
    rules: [...rules, ...(missing.map((type) => ({ type })) as RulesetRules)],
    bypass_actors: [{ actor_type: "Integration", actor_id: appId, bypass_mode: "always" }],
  });
  return RUNS_RULESET;
}

async function findRuleset({ octokit, repo }: Api, name: string): Promise<Ruleset | undefined> {
  const all = await octokit.paginate(octokit.repos.getRepoRulesets, { ...repo, includes_parents: false });
  const id = all.find((ruleset) => ruleset.name === name)?.id;
  return id === undefined ? undefined : (await octokit.repos.getRepoRuleset({ ...repo, ruleset_id: id })).data;
}

/** An update leaves the branches that the ruleset covers as someone may have set them. */
async function save(
  { octokit, repo }: Api,
  name: string,
  existing: Ruleset | undefined,
  refs: string,
  content: Pick<Ruleset, "rules" | "bypass_actors">,
): Promise<void> {
  const fields = { ...repo, ...content, name, enforcement: "active" } as const;
  const conditions = { ref_name: { include: [refs], exclude: [] } };
  if (existing) await octokit.repos.updateRepoRuleset({ ...fields, ruleset_id: existing.id });
  else await octokit.repos.createRepoRuleset({ ...fields, target: "branch", conditions });
}
