import { judgeTesting } from "../../engine/gates/testing.js";
import type { Api } from "../client/api.js";
import { readRequiredChecks } from "../client/required-checks.js";
import { isOwnCheck } from "../render/checks.js";
import type { CiStanding } from "../render/ci.js";
import type { CurrentRun } from "../thread/current-run.js";
import { type Ci, type CiOutcome, listOtherWorkflows, NO_CI, readCi } from "./read-ci.js";

/** What should report on a commit before it is merged. */
export interface ExpectedCi {
  required: string[];
  /** Checks that reported on an earlier commit. */
  usual: string[];
  /** Some Actions workflow should run, whatever its jobs are called. */
  actions: boolean;
}

const MAX_EARLIER_COMMITS = 3;

/** The CI of the commit that people see. One that is still to be pushed has none. */
export function readShownCi(api: Api, { branch }: CurrentRun): Promise<Ci> {
  return branch.remote === undefined || branch.unpushed ? Promise.resolve(NO_CI) : readCi(api, branch.remote);
}

export async function readCiStanding(api: Api, current: CurrentRun): Promise<CiStanding> {
  const ci = await readShownCi(api, current);
  const known = judgeReported(ci);
  // Only auto-merge can act on CI that has not ended.
  if (known && (current.config.merge !== "auto" || !["running", "needs-approval"].includes(known.kind))) return known;
  const isTested = judgeTesting(current.bundle, current.run.state, current.config.test) === "passed";
  return judgeCi(ci, await readExpectedCi(api, current, ci), isTested);
}

/** `isTested` says that the run's own checks passed on this commit, which counts only where there is no CI at all. */
export function judgeCi(ci: Ci, expected: ExpectedCi, isTested: boolean): CiStanding {
  const hasReported = (name: string): boolean => ci.checks.some((check) => isSameName(check.name, name));
  const missing = [...new Set([...expected.required, ...expected.usual])].filter((name) => !hasReported(name));
  if (expected.actions && ci.runs.length === 0 && missing.length === 0) missing.push("GitHub Actions");
  const standing = judgeReported(ci) ?? (missing.length > 0 ? { kind: "missing" as const, names: missing } : undefined);
  if (standing?.kind === "failed" || standing?.kind === "abandoned") return standing;
  if (standing) {
    const open = [...missing, ...namesWith(ci.checks, "running", "needs-approval")];
    const isRequired = (name: string): boolean => expected.required.some((other) => isSameName(other, name));
    return { ...standing, isHeldByRules: open.length > 0 && open.every(isRequired) };
  }
  if (namesWith(ci.checks, "passed").length > 0) return { kind: "green", names: [] };
  if (ci.checks.length + ci.runs.length > 0) return { kind: "all-skipped", names: [] };
  return { kind: isTested ? "tested-only" : "none", names: [] };
}

/** What keeps the commit from merging among the checks that it has, if anything does. */
export function judgeReported({ checks, runs }: Ci): CiStanding | undefined {
  // A run that failed with no jobs has a fault in its file, which is not the agent's to fix.
  const jobless = runs.filter(({ hasJobs }) => !hasJobs);
  const found: CiStanding[] = [
    { kind: "failed", names: namesWith(checks, "failed") },
    { kind: "abandoned", names: [...namesWith(checks, "abandoned"), ...namesWith(jobless, "failed", "abandoned")] },
    { kind: "needs-approval", names: namesWith(runs, "needs-approval") },
    { kind: "running", names: [...namesWith(checks, "running", "needs-approval"), ...namesWith(runs, "running")] },
  ];
  return found.find(({ names }) => names.length > 0);
}

export function namesWith(items: readonly { name: string; outcome: CiOutcome }[], ...outcomes: CiOutcome[]): string[] {
  return items.filter(({ outcome }) => outcomes.includes(outcome)).map(({ name }) => name);
}

function isSameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export async function readExpectedCi(api: Api, current: CurrentRun, ci: Ci): Promise<ExpectedCi> {
  const { branch, onGitHub } = current;
  const required = (await readRequiredChecks(api, onGitHub.base)).filter((name) => !isOwnCheck(name));
  for (const commit of await listEarlierCommits(api, current)) {
    const { checks } = await readCi(api, commit);
    if (checks.length > 0) return { required, usual: checks.map(({ name }) => name), actions: false };
  }
  if (required.length > 0) return { required, usual: [], actions: false };
  const tip = await branch.target.tip();
  const base = await readCi(api, tip);
  // The base also has jobs that no pull request gets, such as deployments, so Actions is not expected by their names.
  const usual = base.checks.filter(({ job }) => job === undefined).map(({ name }) => name);
  // A merge under a job's token starts no workflow, so a base without runs does not show that there is no CI.
  const isSilent = ci.checks.length + ci.runs.length === 0;
  const actions =
    base.runs.some(({ event }) => event === "push") || (isSilent && (await listOtherWorkflows(api, tip)).length > 0);
  return { required, usual, actions };
}

/** The commit before the head, then those that gates showed. CI sees only the last commit of each push. */
async function listEarlierCommits({ octokit, repo }: Api, { branch, onGitHub }: CurrentRun): Promise<string[]> {
  const { pull, announcements } = onGitHub;
  const commits = pull
    ? await octokit.paginate(octokit.pulls.listCommits, { ...repo, pull_number: pull.number, per_page: 100 })
    : [];
  const earlier = commits.map(({ sha }) => sha).filter((sha) => sha !== branch.shown);
  const announced = announcements.flatMap(({ commit = "" }) => (earlier.includes(commit) ? commit : []));
  return [...new Set([...earlier.slice(-1), ...announced.toReversed()])].slice(0, MAX_EARLIER_COMMITS);
}
