import { isOwnWorkflow } from "../client/workflow-files.js";
import type { Services } from "../services.js";

/** GitHub makes a push's runs a little after the push. */
export const SECOND_LOOK_MS = 3000;

/**
 * A push with the job's token leaves a run of the relay that waits for "Approve workflows to run", and has nothing to
 * tell. It is deleted, so that the pull request asks for a click only where the project's own CI needs one.
 */
export async function deleteWaitingRelay(
  { api: { octokit, repo, sharedReads }, app, clock, job, log }: Services,
  commit: string,
): Promise<void> {
  if (app || job.signal.aborted) return;
  const list = async (): Promise<{ id: number; path: string; conclusion: string | null }[]> => {
    sharedReads.expire();
    const { data } = await octokit.actions.listWorkflowRunsForRepo({ ...repo, head_sha: commit, per_page: 100 });
    return data.workflow_runs;
  };
  try {
    const first = await list();
    const runs = first.length > 0 ? first : await clock.sleep(SECOND_LOOK_MS).then(list);
    for (const { id, path, conclusion } of runs) {
      if (isOwnWorkflow(path) && conclusion === "action_required")
        await octokit.actions.deleteWorkflowRun({ ...repo, run_id: id });
    }
  } catch (error) {
    log(`The relay's run is left to wait for approval: ${(error as Error).message}`);
  }
}
