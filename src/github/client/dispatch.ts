import type { ThreadServices } from "../services.js";
import { statusOfError } from "./api.js";
import { followDefaultBranch } from "./default-branch.js";

/** Starts another job for a thread. A job does only what is due, so one too many does no harm. */
export async function dispatch(
  services: Pick<ThreadServices, "api" | "workflowFile" | "defaultBranch">,
  number: number,
): Promise<void> {
  const { api, workflowFile, defaultBranch } = services;
  try {
    await api.octokit.actions.createWorkflowDispatch({
      ...api.repo,
      workflow_id: workflowFile,
      ref: defaultBranch,
      inputs: { number: String(number) },
    });
  } catch (error) {
    if (statusOfError(error) !== 422 || !(await followDefaultBranch(services))) throw error;
    await dispatch(services, number);
  }
}
