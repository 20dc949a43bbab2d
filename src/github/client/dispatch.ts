import type { ThreadServices } from "../services.js";

/** Starts another job for a thread. A job does only what is due, so one too many does no harm. */
export async function dispatch(
  { api, workflowFile, defaultBranch }: Pick<ThreadServices, "api" | "workflowFile" | "defaultBranch">,
  number: number,
): Promise<void> {
  const inputs = { number: String(number) };
  await api.octokit.actions.createWorkflowDispatch({
    ...api.repo,
    workflow_id: workflowFile,
    ref: defaultBranch,
    inputs,
  });
}
