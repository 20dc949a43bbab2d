import { dispatch } from "../github/client/dispatch.js";
import type { DecideContext } from "../github/commands/input.js";
import { MAX_DEATHS } from "../github/job/lease.js";
import { abandonedProblem } from "../github/render/check-runs.js";
import { problemComment } from "../github/render/replies.js";
import { postOnce } from "../github/thread/comments.js";
import { effectsAbout } from "../github/thread/state.js";
import { problemOf } from "../problem.js";
import { type ListedJob, threadOfJob } from "./dispatch-once.js";
import type { AppServices } from "./repositories.js";
import { isUnattended, openIdleThread, openInputs } from "./triage.js";

/** A job that was dispatched for a scheduled task opens its issue only then, so its name has no number. */
export async function reviveScheduledTask(services: AppServices, job: ListedJob, began: string): Promise<void> {
  const { octokit, repo } = services.api;
  const { data } = await octokit.issues.listForRepo({ ...repo, creator: services.bot, since: began, per_page: 100 });
  const opened = data.filter(
    ({ pull_request, created_at }) => !pull_request && Date.parse(created_at) >= Date.parse(began),
  );
  for (const { number } of opened) await revive(services, number, job);
}

/** Starts another job where one has ended with its work undone. */
export async function revive(services: AppServices, number: number, job: ListedJob): Promise<void> {
  const context = await services.repository
    .reading(() => openIdleThread(services, number))
    // The job has told people that it cannot read the journal, and another would fare no better.
    .catch((error) => services.log(problemOf(error).message));
  if (!context) return;
  const { store, reader } = context;
  await Promise.all([reader.readOnce(), reader.liveConfig()]);
  // Whoever cancels a job wants it to stop. One that could not even let go of the lease was not just cancelled.
  const died = store.thread.holder?.runId === job.id;
  if (!died && (job.conclusion === "cancelled" || !hasWork(context))) return;

  // The journal counts the jobs that die at work. This also counts those that never get as far as the lease.
  const { octokit, repo } = services.api;
  const { workflowFile: workflow_id } = services;
  const { data } = await octokit.actions.listWorkflowRuns({ ...repo, workflow_id, per_page: 100 });
  const jobs = data.workflow_runs.filter((other) => threadOfJob(other) === number);
  if (jobs.some(({ id, status }) => id > job.id && status !== "completed")) return;
  const good = jobs.find(({ conclusion }) => conclusion === "success");
  const failures = good ? jobs.indexOf(good) : jobs.length;
  if (failures <= MAX_DEATHS) return dispatch(services, number);
  const problem = abandonedProblem(failures, `${services.url}/actions/workflows/${workflow_id}`);
  const body = problemComment(reader.site, "The job keeps failing", problem);
  await postOnce(services, reader, { key: `abandoned-${good?.id ?? 0}`, on: store.commentTarget, body });
}

/** An input that a job has put on hold was not missed. People have been told what it waits for. */
function hasWork(context: DecideContext): boolean {
  const held = effectsAbout(context.store.thread, "held").map(({ input }) => input);
  const [first] = openInputs(context);
  return isUnattended(context.store) || (first !== undefined && !held.includes(first.key));
}
