import type { RestEndpointMethodTypes } from "@octokit/rest";
import { type Api, ifMissing } from "../client/api.js";
import { ACTIONS_FOLDER, isOtherWorkflow, isOwnWorkflow } from "../client/workflow-files.js";
import { isOwnCheck } from "../render/checks.js";
import type { Failure } from "../render/ci.js";

export type CiOutcome = "passed" | "skipped" | "failed" | "abandoned" | "running" | "needs-approval";

export interface CiCheck extends Failure {
  outcome: CiOutcome;
}

/** The project's own CI on one commit. */
export interface Ci {
  /** Check runs and commit statuses. */
  checks: CiCheck[];
  /** The latest run of each Actions workflow, named by its file. One can wait, or fail, before it has any job. */
  runs: { name: string; event: string; outcome: CiOutcome; hasJobs: boolean }[];
}

type WorkflowRuns = RestEndpointMethodTypes["actions"]["listWorkflowRunsForRepo"]["response"]["data"]["workflow_runs"];

export const NO_CI: Ci = { checks: [], runs: [] };

const OUTCOMES: Readonly<Record<string, CiOutcome>> = {
  success: "passed",
  neutral: "skipped",
  skipped: "skipped",
  failure: "failed",
  timed_out: "failed",
  error: "failed",
  startup_failure: "abandoned",
  cancelled: "abandoned",
  stale: "abandoned",
  action_required: "needs-approval",
};

function outcomeOf(conclusion: string | null): CiOutcome {
  return OUTCOMES[conclusion ?? ""] ?? "running";
}

/** Towpath's checks are left out, its relays' too. */
export function readCi(api: Api, ref: string): Promise<Ci> {
  const { octokit, repo } = api;
  return readChecks(
    api,
    ref,
    octokit.paginate(octokit.actions.listWorkflowRunsForRepo, { ...repo, head_sha: ref, per_page: 100 }),
  );
}

/** Actions' runs only tell which checks do not count, so they are asked for only if one has failed. */
export async function readFailures(api: Api, ref: string): Promise<Failure[]> {
  return failuresIn(await readChecks(api, ref, [])).length > 0 ? failuresIn(await readCi(api, ref)) : [];
}

async function readChecks(
  { octokit, repo }: Api,
  ref: string,
  workflowRuns: WorkflowRuns | Promise<WorkflowRuns>,
): Promise<Ci> {
  const [allChecks, statuses, allRuns] = await Promise.all([
    octokit.paginate(octokit.checks.listForRef, { ...repo, ref, per_page: 100 }),
    octokit.paginate(octokit.repos.listCommitStatusesForRef, { ...repo, ref, per_page: 100 }),
    workflowRuns,
  ]);
  const theirs = allRuns.filter(({ path }) => !isOwnWorkflow(path));
  const runs = keepLatest(theirs, ({ path, event }) => `${path} ${event}`);
  const leftOut = new Set(allRuns.filter((run) => !runs.includes(run)).map((run) => run.check_suite_id));
  const checkRuns = allChecks.filter(({ check_suite }) => !leftOut.has(check_suite?.id));
  const checks = [
    ...checkRuns.map(({ id, name, conclusion, html_url, app, output }) => ({
      name,
      outcome: outcomeOf(conclusion),
      url: html_url ?? undefined,
      job: app?.slug === "github-actions" ? id : undefined,
      log: [output.title, output.summary, output.text].filter(Boolean).join("\n"),
    })),
    ...keepLatest(statuses, ({ context }) => context.toLowerCase()).map(({ context, state, description }) => ({
      name: context,
      outcome: outcomeOf(state),
      log: description ?? "",
    })),
  ];
  return {
    checks: checks.filter(({ name }) => !isOwnCheck(name)),
    runs: runs.map(({ path, event, conclusion, check_suite_id }) => ({
      name: path,
      event,
      outcome: outcomeOf(conclusion),
      hasJobs: checkRuns.some(({ check_suite }) => check_suite?.id === check_suite_id),
    })),
  };
}

/** GitHub lists the newest first. */
function keepLatest<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return [...new Map(items.toReversed().map((item) => [keyOf(item), item])).values()];
}

export function failuresIn({ checks }: Ci): Failure[] {
  return checks.filter(({ outcome }) => outcome === "failed");
}

export async function listOtherWorkflows({ octokit, repo }: Api, ref: string): Promise<string[]> {
  const folder = await octokit.repos.getContent({ ...repo, ref, path: ACTIONS_FOLDER }).catch(ifMissing);
  const files = Array.isArray(folder?.data) ? folder.data : [];
  return files.map(({ path }) => path).filter(isOtherWorkflow);
}
