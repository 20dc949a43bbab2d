import picomatch from "picomatch";
import { isAncestor } from "../git/backend.js";
import type { Repository } from "./repository.js";
import type { Actor, CheckRun, RefUpdate, Ruleset, Status } from "./types.js";

export type ActiveRule = Ruleset["rules"][number] & { ruleset_id: number };

const ROLE_IDS: Record<number, string[]> = {
  2: ["maintain", "admin"],
  4: ["write", "maintain", "admin"],
  5: ["admin"],
};

/** GitHub Actions can never be a bypass actor. */
function bypasses(repo: Repository, ruleset: Ruleset, actor: Actor): boolean {
  return ruleset.bypass_actors.some(({ actor_type: type, actor_id: id }) =>
    actor.kind === "installation"
      ? type === "Integration" && id === actor.app.id
      : actor.kind === "user" && type === "RepositoryRole" && ROLE_IDS[id ?? 0]?.includes(repo.roleOf(actor.user)),
  );
}

/** The rules in force on a ref, less those that `actor` may bypass. No ruleset reaches a custom ref. */
export function rulesFor(repo: Repository, ref: string, actor?: Actor): ActiveRule[] {
  const matches = (pattern: string): boolean =>
    pattern === "~ALL" ||
    (pattern === "~DEFAULT_BRANCH" ? ref === `refs/heads/${repo.defaultBranch}` : picomatch.isMatch(ref, pattern));
  return repo.rulesets
    .filter(({ enforcement }) => enforcement === "active")
    .filter(({ target }) => target !== "push" && ref.startsWith(target === "tag" ? "refs/tags/" : "refs/heads/"))
    .filter(({ conditions: { ref_name: names } }) => names?.include?.some(matches) && !names.exclude?.some(matches))
    .filter((ruleset) => !actor || !bypasses(repo, ruleset, actor))
    .flatMap((ruleset) => ruleset.rules.map((rule) => ({ ...rule, ruleset_id: ruleset.id })));
}

export function latestStatuses(repo: Repository, sha: string): Status[] {
  const oldestFirst = (repo.statuses.get(sha) ?? []).toReversed();
  return [...new Map(oldestFirst.map((status) => [status.context.toLowerCase(), status])).values()];
}

export function latestCheckRuns(repo: Repository, sha: string, among = (_: CheckRun) => true): CheckRun[] {
  const runs = [...repo.checkRuns.values()].filter((run) => run.sha === sha && among(run));
  return [...new Map(runs.map((run) => [`${run.app.id} ${run.name}`, run])).values()];
}

const COUNTED_EVENTS = ["push", "pull_request", "pull_request_review", "merge_group"];

/** A job's check counts only after some events, and only in its workflow's latest run on the commit. */
function isCounted(repo: Repository, { id, suiteId }: CheckRun): boolean {
  const run = repo.runs.get(suiteId);
  if (!run?.attempts.some(({ jobs }) => jobs.some((job) => job.id === id))) return true;
  const latest = [...repo.runs.values()].findLast(
    ({ path, event, headSha }) => path === run.path && event === run.event && headSha === run.headSha,
  );
  return latest === run && COUNTED_EVENTS.includes(run.event);
}

export function checkResults(repo: Repository, sha: string): { name: string; appId?: number; state: string }[] {
  const stateOf = ({ conclusion }: CheckRun): string => {
    if (conclusion === null) return "pending";
    return ["success", "neutral", "skipped"].includes(conclusion) ? "success" : "failure";
  };
  return [
    ...latestStatuses(repo, sha).map(({ context, app, state }) => ({ name: context, appId: app?.id, state })),
    ...latestCheckRuns(repo, sha, (run) => isCounted(repo, run)).map((run) => ({
      name: run.name,
      appId: run.app.id,
      state: stateOf(run),
    })),
  ];
}

/** A status and a check run that share a required name must both pass. */
export function unmetChecks(repo: Repository, rule: ActiveRule, sha: string): string[] {
  const results = checkResults(repo, sha);
  const required: { context: string; integration_id?: number }[] = rule.parameters.required_status_checks;
  return required.flatMap(({ context, integration_id: source }) => {
    const states = results
      .filter(({ name, appId }) => name.toLowerCase() === context.toLowerCase() && (!source || appId === source))
      .map(({ state }) => state);
    const worst = states.length === 0 ? "expected" : states.find((state) => state !== "success");
    if (!worst) return [];
    return [
      `Required status check "${context}" is ${worst === "expected" || worst === "pending" ? worst : "failing"}.`,
    ];
  });
}

/** Why the rulesets refuse a direct update of a ref. `git` may see objects that the repository does not hold yet. */
export function ruleViolations(repo: Repository, actor: Actor, update: RefUpdate, git = repo.git): string[] {
  const { ref, before, after } = update;
  return rulesFor(repo, ref, actor).flatMap((rule) => {
    if (!after) return rule.type === "deletion" ? ["Cannot delete this branch"] : [];
    switch (rule.type) {
      case "creation":
        return before ? [] : ["Cannot create ref due to creations being restricted."];
      case "update":
        return before ? ["Cannot update this protected ref."] : [];
      case "non_fast_forward":
        return before && !isAncestor(git, before, after) ? ["Cannot force-push to this branch"] : [];
      case "pull_request":
        return before ? ["Changes must be made through a pull request."] : [];
      case "required_status_checks":
        return before || !rule.parameters.do_not_enforce_on_create ? unmetChecks(repo, rule, after) : [];
      case "required_signatures":
        return git.log(after, before ?? repo.branchTip(repo.defaultBranch)).every((commit) => commit.signed)
          ? []
          : ["Commits must have verified signatures."];
      default:
        return [];
    }
  });
}
