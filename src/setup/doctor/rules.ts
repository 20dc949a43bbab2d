import type { RestEndpointMethodTypes } from "@octokit/rest";
import { SIGNING_KEY_SECRET } from "../../config/committer.js";
import type { Api } from "../../github/client/api.js";
import { ROLL_UP } from "../../github/render/checks.js";
import { asking, type Connection } from "../connection.js";
import { SAMPLE_BRANCH } from "../install/layout.js";
import { type Diagnosis, failure, ok, unless, warning } from "./finding.js";
import type { Project } from "./project.js";

type Repos = RestEndpointMethodTypes["repos"];
type Rule = Repos["getBranchRules"]["response"]["data"][number] & {
  /** Undefined when the token may not see who bypasses the rule. */
  bypass: Repos["getRepoRuleset"]["response"]["data"]["bypass_actors"];
};

/** The rules in force on the branches that matter to Towpath. */
export interface BranchRules {
  base: Rule[];
  work: Rule[];
  /** Undefined when runs are under refs that no ruleset can reach. */
  runs?: Rule[];
  /** The App that must report the roll-up, for each rule that requires it; undefined for any source. */
  rollUp: (number | undefined)[];
}

const STOPS_PUSHES = [
  "creation",
  "update",
  "pull_request",
  "required_status_checks",
  "required_deployments",
  "merge_queue",
];
const RULESET = "Run `towpath init --ruleset` with an admin's token.";

export function readRules({ working }: Project, { api, defaultBranch }: Connection): Promise<BranchRules> {
  const read = async (): Promise<BranchRules> => {
    const state = /^refs\/heads\/(.+)/.exec(working.refPrefix)?.[1];
    const [base, work, runs, { data: branch }] = await Promise.all([
      rulesOn(api, defaultBranch),
      rulesOn(api, SAMPLE_BRANCH),
      state === undefined ? undefined : rulesOn(api, `${state}/runs/1`),
      api.octokit.repos.getBranch({ ...api.repo, branch: defaultBranch }),
    ]);
    const classic = branch.protection.required_status_checks?.checks ?? [];
    const required = [
      ...base.flatMap(
        (rule) => (rule.type === "required_status_checks" && rule.parameters?.required_status_checks) || [],
      ),
      ...classic.map(({ context, app_id }) => ({ context, integration_id: app_id ?? undefined })),
    ];
    const rollUp = required.filter(({ context }) => context.toLowerCase() === ROLL_UP).map((one) => one.integration_id);
    return { base, work, runs, rollUp };
  };
  return asking(
    "read the rulesets",
    "read access. On a private repository without a paid plan there are none, and gates are advisory",
    read(),
  );
}

async function rulesOn({ octokit, repo }: Api, branch: string): Promise<Rule[]> {
  const rules = await octokit.paginate(octokit.repos.getBranchRules, { ...repo, branch, per_page: 100 });
  const bypass = new Map<number | undefined, Rule["bypass"]>();
  for (const ruleset_id of new Set(rules.flatMap((rule) => rule.ruleset_id ?? [])))
    bypass.set(ruleset_id, (await octokit.repos.getRepoRuleset({ ...repo, ruleset_id })).data.bypass_actors);
  return rules.map((rule) => ({ ...rule, bypass: bypass.get(rule.ruleset_id) }));
}

function appIdOf({ working, record }: Project): number | undefined {
  return working.appUrl ? record?.app?.id : undefined;
}

/** GitHub Actions' own id as an App. */
const ACTIONS_APP = 15368;

export function checkRulesets(project: Project, { url, defaultBranch }: Connection, rules: BranchRules): Diagnosis[] {
  const appId = appIdOf(project);
  const binding = (all: Rule[] = []): Rule[] =>
    all.filter(({ bypass }) => !(bypass ? bypass.some((actor) => isApp(actor, appId)) : appId));
  const blockers = (all: Rule[] | undefined, refs: string, more: string[] = []): Diagnosis | false => {
    const found = binding(all).filter(({ type }) => [...STOPS_PUSHES, ...more].includes(type));
    const types = [...new Set(found.map(({ type }) => type))].join(", ");
    const fix = `Exclude ${refs} from the ruleset at ${url}/rules/${found[0]?.ruleset_id}.`;
    return found.length > 0 && failure(`A ruleset would refuse Towpath's pushes to ${refs}: ${types}.`, fix);
  };
  const stranger = rules.rollUp.find(
    (id) => id !== undefined && id !== (project.working.appUrl ? (appId ?? id) : ACTIONS_APP),
  );
  const signed = [...rules.base, ...binding(rules.work), ...binding(rules.runs)].some(
    ({ type }) => type === "required_signatures",
  );
  return unless(
    [
      rules.rollUp.length === 0 &&
        warning(`${defaultBranch} does not require the check \`${ROLL_UP}\`, so gates are advisory.`, RULESET),
      stranger !== undefined &&
        failure(
          `\`${ROLL_UP}\` is required from App ${stranger}, which does not report it, so nothing can merge.`,
          RULESET,
        ),
      blockers(rules.work, "towpath/**/*"),
      blockers(rules.runs, `${project.working.refPrefix}/**/*`, ["deletion", "non_fast_forward"]),
      signed &&
        !project.working.env[SIGNING_KEY_SECRET] &&
        failure(
          "A ruleset requires signed commits, and Towpath has no signing key.",
          `Add an SSH signing key to an account, store its private half as the secret ${SIGNING_KEY_SECRET}, and run \`towpath init --committer "Name <email>"\` with that account's address.`,
        ),
    ],
    `${defaultBranch} requires \`${ROLL_UP}\`, and no ruleset stops Towpath's pushes.`,
  );
}

function isApp(actor: NonNullable<Rule["bypass"]>[number], appId: number | undefined): boolean {
  return actor.actor_type === "Integration" && actor.actor_id === appId && actor.bypass_mode !== "pull_request";
}

/** What a person with write access could fake, and what they could not. */
export function checkForgery(project: Project, { rollUp, runs = [] }: BranchRules): Diagnosis[] {
  if (!project.working.appUrl) {
    return [
      warning(
        "Without the App, anyone with write access can post a passing check, edit a run's journal or roll it back.",
        "If writers are not all trusted that far, run `towpath init --app-url URL --app-id N --protect-runs --ruleset`.",
      ),
    ];
  }
  const appId = appIdOf(project);
  const guards = ["creation", "update", "deletion"].map((wanted) => runs.filter(({ type }) => type === wanted));
  const appAlone = ({ bypass }: Rule): boolean => bypass?.every((actor) => isApp(actor, appId)) ?? false;
  const hidden = guards.every((found) => found.some((rule) => appAlone(rule) || rule.bypass === undefined));
  return [
    appId !== undefined && rollUp.includes(appId)
      ? ok("A writer cannot forge the check: it is required from the App.")
      : warning("A writer can post a passing check: it is not pinned to the App.", RULESET),
    ok("A writer cannot edit a journal unnoticed: jobs sign it with a key from the App."),
    guards.every((found) => found.some(appAlone))
      ? ok("A writer cannot roll a journal back: only the App may change its branch.")
      : hidden
        ? {
            status: "unknown",
            message: "This token cannot see who bypasses the ruleset on stored runs.",
            fix: "Use an admin's token.",
          }
        : warning(
            "A writer can roll a journal back to an older signed version.",
            "Run `towpath init --protect-runs --ruleset`, which leaves the App as the only one to bypass that ruleset.",
          ),
  ];
}
