import { statusOf } from "../../engine/state.js";
import { type Problem, ProblemError } from "../../problem.js";
import { ifMissing } from "../client/api.js";
import { dispatch } from "../client/dispatch.js";
import { unhandledInputs } from "../commands/apply.js";
import { outdatedChecks } from "../publish/checks.js";
import { isBehindJournal, publish } from "../publish/publish.js";
import { adoptPull } from "../publish/pull.js";
import { abandonedProblem } from "../render/check-runs.js";
import { UNREADABLE } from "../render/checks.js";
import { problemComment } from "../render/replies.js";
import type { Services } from "../services.js";
import { issueOfBranch } from "../thread/branch-names.js";
import { postOnce } from "../thread/comments.js";
import { Desk } from "../thread/desk.js";
import type { JobId } from "../thread/events.js";
import { locate } from "../thread/locate.js";
import { runRef, ThreadStore } from "../thread/store.js";
import { applyPending, needsWork } from "./apply-pending.js";
import { enqueueNotices } from "./notices.js";
import { JobResources } from "./resources.js";
import { Superseded, save } from "./save.js";
import { startTask } from "./scheduled-tasks.js";
import { hasTime, work } from "./work.js";

/** Each round is a person's decision, a push or a stale verdict. Steps that keep making each other stale would never end. */
const MAX_ROUNDS = 25;

/** Each job that dies may have paid for a step. After this many at the same place, a person is asked. */
export const MAX_DEATHS = 3;

/**
 * Serves every event: reads the journal, applies what people did since, works until a person is needed, and publishes.
 * Running it again, late or twice is always safe.
 */
export async function reconcile(services: Services, number: number): Promise<void> {
  try {
    while ((await reconcileOnce(services, number)) === "superseded");
  } catch (error) {
    if (error instanceof ProblemError) await refuseThread(services, number, error.problem);
    throw error;
  }
}

async function reconcileOnce(services: Services, number: number): Promise<"done" | "superseded"> {
  const desk = await openDesk(services, number);
  if (!desk) return "done";
  try {
    let due = await poll(desk);
    if (!due) await passUnmanaged(desk);
    while (due) {
      if (!(await withLease(desk))) return "done";
      // A job that found this one alive has left its command to it, so it looks once more after letting go.
      due = !desk.fault && (await poll(desk, true));
    }
  } catch (error) {
    if (error instanceof Superseded) return "superseded";
    throw error;
  }
  if (desk.fault) throw desk.fault;
  return "done";
}

/** Undefined while another job holds the thread. */
export async function openDesk(services: Services, number: number): Promise<Desk | undefined> {
  const { store, pull } = await locate(services, number);
  const { holder } = store.thread;
  if (holder && (await isAlive(services, holder))) {
    services.log(`Run ${holder.runId} is working on #${store.number}, and will see whatever is new.`);
    return undefined;
  }
  const desk = new Desk(services, store, pull);
  store.onRun((run) => enqueueNotices(desk, run));
  return desk;
}

async function isAlive({ api, job }: Services, { runId, attempt }: JobId): Promise<boolean> {
  if (runId === job.runId) return false;
  const request = api.octokit.actions.getWorkflowRunAttempt({ ...api.repo, run_id: runId, attempt_number: attempt });
  const found = await request.catch(ifMissing);
  return found !== undefined && found.data.status !== "completed";
}

/** Whether there is anything to do. It writes nothing, so it needs no lease. */
export async function poll(desk: Desk, published = false): Promise<boolean> {
  await adoptPull(desk);
  await desk.look();
  await startTask(desk);
  await applyPending(desk);
  if (desk.store.needsSave || desk.thread.holder || needsWork(desk)) return true;
  return published ? (await outdatedChecks(desk)) !== undefined && desk.current !== undefined : isBehindJournal(desk);
}

/** Takes the lease, does all that is due, and lets go. False when the job must end before the run has come to rest. */
async function withLease(desk: Desk): Promise<boolean> {
  const { store, services } = desk;
  const { job } = services;
  store.record({ type: "leased", job: { runId: job.runId, attempt: job.attempt } });
  const { deaths } = store.thread;
  if (deaths >= MAX_DEATHS && store.run && statusOf(store.run.state) === "running") {
    const problem = abandonedProblem(deaths, `${services.url}/actions/workflows/${job.workflowFile}`);
    store.run.record({ type: "stopped", status: "paused", problem });
  }
  await save(desk, "Take the lease");
  const mayGoOn = (): boolean => !job.signal.aborted && hasTime(services);
  let resources: JobResources | undefined;
  try {
    for (let round = 1, resting = false; !resting; round++) {
      const { current } = desk;
      if (current && needsWork(desk) && mayGoOn()) {
        if (round > MAX_ROUNDS) current.run.record({ type: "stopped", status: "paused", problem: RESTLESS });
        if (resources?.current.run !== current.run) {
          await resources?.close();
          resources = new JobResources(desk, current);
        }
        if (round <= MAX_ROUNDS) await work(desk, resources);
        if (!job.signal.aborted) await desk.look().then(() => applyPending(desk));
        continue;
      }
      await publish(desk);
      desk.unpublished = false;
      // Saving may have met a person's push, and a pull request that was found may have commands on it.
      await applyPending(desk);
      resting = !store.needsSave && !(needsWork(desk) && mayGoOn());
    }
  } catch (error) {
    if (!(error instanceof Superseded))
      await release(desk, error).catch(() => services.log("The lease is left to lapse."));
    throw error;
  } finally {
    await resources?.close();
  }
  await release(desk);
  desk.extras = undefined;
  await handOverFormerPulls(desk);
  if (needsWork(desk) && !job.signal.aborted) await dispatch(services, store.number);
  return !needsWork(desk) && !job.signal.aborted;
}

/** Once a new run has begun, the last one's pull request is a thread of its own. Its commands were left to this job. */
async function handOverFormerPulls(desk: Desk): Promise<void> {
  for (const timeline of desk.formerTimelines) {
    await timeline.refresh();
    if (unhandledInputs(desk, [timeline]).length > 0) await dispatch(desk.services, timeline.number);
  }
}

const RESTLESS: Problem = {
  code: "run.restless",
  message: `The run went back over its work ${MAX_ROUNDS} times in one job without coming to rest.`,
  next: "Look for steps with `covers` that change each other's files.",
};

/** After a fault the finished work is still saved, and people are told, so that nobody waits for a job that is gone. */
async function release(desk: Desk, fault?: unknown): Promise<void> {
  const { store, services } = desk;
  if (fault && !(fault instanceof ProblemError)) {
    const problem = {
      code: "job.failed",
      message: "Towpath's job met an error. Finished steps are saved, and the daily sweep will take the run up again.",
      next: `See [the job's log](${services.url}/actions/runs/${services.job.runId}).`,
      detail: (fault as Error).message,
    };
    const key = `fault-${store.run?.state.start.runId}-${store.run?.state.latest?.order}`;
    store.enqueue(key, { kind: "comment", body: problemComment(desk.site, "The job failed", problem) });
    await save(desk, "Save the run");
    await publish(desk).catch(() => services.log("What could not be published is left for the next job."));
  }
  store.record({ type: "released" });
  await save(desk, "Let go of the lease");
}

/** A pull request without a run gets its roll-up with no lease and no hidden branch. */
export async function passUnmanaged(desk: Desk): Promise<void> {
  const { services, store } = desk;
  const wanted = desk.current ? undefined : await outdatedChecks(desk);
  if (!wanted) return;
  await desk.statuses.write(wanted.commit, wanted.checks);
  // A `/run` may have set pending just before this wrote its pass over it. Then the run's own checks are put back.
  if ((await services.repository.fetch(runRef(services, store.number))) === store.commit) return;
  const { store: begun, pull } = await locate(services, store.number);
  const other = new Desk(services, begun, pull);
  await other.current?.branch.refresh();
  const theirs = await outdatedChecks(other);
  if (theirs)
    await other.statuses.write(
      theirs.commit,
      theirs.checks.filter(({ state }) => state !== "success"),
    );
}

/** The journal cannot be read or written, so nothing is recorded: people are told once, and the roll-up fails closed. */
export async function refuseThread(services: Services, number: number, problem: Problem): Promise<void> {
  const desk = new Desk(services, ThreadStore.create(services, number, "issue"));
  await desk.look();
  await postOnce(
    desk,
    `unreadable-${problem.code}`,
    number,
    problemComment(desk.site, "Towpath cannot go on here", problem),
  );
  const { octokit, repo } = services.api;
  // The journal cannot say which pull request is the run's, but its branch is named after the issue.
  for (const pull of await octokit.paginate(octokit.pulls.list, { ...repo, state: "open", per_page: 100 })) {
    if (pull.number === number || issueOfBranch(pull) === number)
      await desk.statuses.write(pull.head.sha, [UNREADABLE]);
  }
}
