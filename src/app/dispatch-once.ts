import { dispatch } from "../github/client/dispatch.js";
import type { Services } from "../github/services.js";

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

/**
 * Starts a job for what happened `at` that time, by GitHub's clock, unless one has been started since. Every job reads
 * all that is new, so a delivery that comes again, or events that come together, need no second one.
 */
export async function dispatchOnce(services: Services, number: number, at: string | undefined): Promise<void> {
  const started = at !== undefined && (await isStarted(services, number, at).catch(() => false));
  if (!started) await dispatch(services, number);
}

async function isStarted({ api, job, defaultBranch }: Services, number: number, at: string): Promise<boolean> {
  const { data } = await api.octokit.actions.listWorkflowRuns({
    ...api.repo,
    workflow_id: job.workflowFile,
    branch: defaultBranch,
    created: `>=${at}`,
    per_page: 100,
    request: { once: true },
  });
  const time = Date.parse(at);
  // Times have whole seconds only. A job of the event's own second counts, since no runner starts faster than that.
  return data.workflow_runs.some(
    (run) =>
      threadOfJob(run) === number &&
      Date.parse(run.created_at) >= time &&
      (run.status !== "completed" || Date.parse(run.updated_at) > time),
  );
}
