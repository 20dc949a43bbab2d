import { dispatch } from "../github/client/dispatch.js";
import type { ThreadServices } from "../github/services.js";
import type { Clock } from "../retry.js";

/** An Actions run of Towpath's workflow. */
export interface ListedJob {
  id: number;
  /** Set by `run-name` in the workflow file, and the same for every job of one thread. */
  display_title: string;
  conclusion: string | null;
}

export function threadOfJob({ display_title }: ListedJob): number | undefined {
  return Number(/#(\d{1,9})$/.exec(display_title)?.[1]) || undefined;
}

type DispatchServices = Pick<ThreadServices, "api" | "clock" | "workflowFile" | "defaultBranch">;

/** GitHub's times have whole seconds only. */
const SECOND_MS = 1000;

/**
 * Starts a job for what happened `at` that time, by GitHub's clock, unless one is sure to see it. Every job reads all
 * that is new, so a delivery that comes again, or events that come together, need no second one.
 */
export async function dispatchOnce(services: DispatchServices, number: number, at: string | undefined): Promise<void> {
  if (at !== undefined) {
    await waitForNextSecond(services.clock, at);
    if (await hasJobSince(services, number, at).catch(() => false)) return;
  }
  await dispatch(services, number);
}

/**
 * A job of the event's own second may have come before the event or after it. Starting ours in a later second lets a
 * repeated delivery tell that it came after. If this machine's clock is ahead, the cost is one idle job.
 */
async function waitForNextSecond(clock: Clock, at: string): Promise<void> {
  const remaining = Date.parse(at) + SECOND_MS - clock.now().getTime();
  if (remaining > 0) await clock.sleep(Math.min(remaining, SECOND_MS));
}

async function hasJobSince(
  { api, workflowFile, defaultBranch }: DispatchServices,
  number: number,
  at: string,
): Promise<boolean> {
  const { data } = await api.octokit.actions.listWorkflowRuns({
    ...api.repo,
    workflow_id: workflowFile,
    branch: defaultBranch,
    created: `>=${at}`,
    per_page: 100,
    request: { once: true },
  });
  return data.workflow_runs.some((run) => {
    const hasBegun = run.status === "in_progress" || run.status === "completed";
    return threadOfJob(run) === number && (!hasBegun || Date.parse(run.created_at) > Date.parse(at));
  });
}
