import type { Services } from "../services.js";

/** Starts another job for a thread. It is only a doorbell, so one too many does no harm. */
export async function dispatch({ api, job, defaultBranch }: Services, number: number): Promise<void> {
  const inputs = { number: String(number) };
  await api.octokit.actions.createWorkflowDispatch({
    ...api.repo,
    workflow_id: job.workflowFile,
    ref: defaultBranch,
    inputs,
  });
}
