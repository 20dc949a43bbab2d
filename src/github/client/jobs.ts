import type { JobId } from "../thread/events.js";
import { type Api, ifMissing } from "./api.js";

export async function isJobRunning({ octokit, repo }: Api, { runId, attempt }: JobId): Promise<boolean> {
  const found = await octokit.actions
    .getWorkflowRunAttempt({ ...repo, run_id: runId, attempt_number: attempt })
    .catch(ifMissing);
  return found !== undefined && found.data.status !== "completed";
}
