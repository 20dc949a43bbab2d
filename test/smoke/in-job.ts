import { ifMissing } from "../../src/github/client/api.js";
import type { Bench } from "./bench.js";
import { RESULTS, WORKFLOW } from "./names.js";
import type { Result, Scene } from "./probe.js";

/** Has one Actions job run these probes, and reads the results from its log. */
export async function inJob(bench: Bench, scene: Scene, ids: readonly string[]): Promise<Result[]> {
  const { octokit, repo } = bench.api;
  const workflow = { ...repo, workflow_id: WORKFLOW };
  const title = `Probes from ${ids[0]}`;
  const inputs = { title, request: JSON.stringify({ ids, scene }) };
  await octokit.actions.createWorkflowDispatch({ ...workflow, ref: scene.defaultBranch, inputs });
  const run = await bench.until("the job to end", async () => {
    const query = { ...workflow, event: "workflow_dispatch", head_sha: scene.installed, status: "completed" } as const;
    const { data } = await octokit.actions.listWorkflowRuns(query);
    return data.workflow_runs.find(({ display_title }) => display_title === title);
  });
  const [job] = (await octokit.actions.listJobsForWorkflowRun({ ...repo, run_id: run.id })).data.jobs;
  if (!job || run.conclusion !== "success") throw new Error(`The job failed: ${run.html_url}`);
  const line = await bench.until("the job's log", async () => {
    const log = await octokit.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id: job.id }).catch(ifMissing);
    return new RegExp(`${RESULTS} (\\w+)`).exec(String(log?.data))?.[1];
  });
  return JSON.parse(Buffer.from(line, "hex").toString());
}
