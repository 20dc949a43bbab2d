import type { Problem } from "../../problem.js";
import { isPassing, isRefusal } from "../client/api.js";
import {
  addSentence,
  delayedEffectProblem,
  describeFault,
  droppedEffectComment,
  failureComment,
} from "../render/faults.js";
import type { Services } from "../services.js";
import { ownComments, postOnce } from "../thread/comments.js";
import type { ThreadReader } from "../thread/reader.js";
import { needsWork } from "../thread/run-standing.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { isLastTry, MAX_DEATHS } from "./lease.js";

export interface FailureContext {
  services: Services;
  store: ThreadStore;
  reader: ThreadReader;
}

/** Steps have run, and no push would take what they did. */
export class WorkLost extends Error {
  constructor(
    cause: unknown,
    /** The journal's commit as the job last saved it. */
    readonly commit: string | undefined,
  ) {
    super("The steps' work could not be saved.", { cause });
  }
}

/**
 * Records what follows from an error that ends a job. Only an outage is left to later jobs, and only to a few: anything
 * else would recur, and each job would pay for the step again. Returns whether it paused the run.
 */
export function recordFailure(context: FailureContext, error: unknown): boolean {
  const { services, store } = context;
  const isLost = error instanceof WorkLost;
  const cause = describeFault(isLost ? error.cause : error, services.url, services.job.runId);
  if (store.run && needsWork(store.current) && (!isPassing(error) || isLastTry(store))) {
    const work = isLost
      ? "What the job did since its last save could not be kept, and has to be done again."
      : "Finished steps are kept.";
    store.run.record({ type: "stopped", status: "paused", problem: addSentence(cause, work) });
    return true;
  }
  const isLeftToSweep = isPassing(error) && store.run !== undefined;
  enqueueFailureNotice(context, isLeftToSweep ? addSentence(cause, "The daily sweep tries again.") : cause);
  return false;
}

/** The effect stays queued for a few jobs. Returns whether it was given up. */
export function recordFailedEffect(context: FailureContext, key: string, error: unknown): boolean {
  const { services, store } = context;
  const queued = store.thread.outbox.get(key);
  if (!queued) return false;
  // A gate cannot do without its comment, and the roll-up must wait for a dismissal.
  const isNeeded = queued.topic?.kind === "announcement" || queued.effect.kind === "dismiss";
  const { runId } = services.job;
  const failedIn = queued.failedIn ?? [];
  const hasHadTries = new Set([...failedIn, runId]).size >= MAX_DEATHS;
  if (!isNeeded && (hasHadTries || !(isPassing(error) || isRefusal(error)))) {
    dropEffect(context, key, error);
    return true;
  }
  if (!failedIn.includes(runId)) store.note({ type: "undelivered", key, runId });
  const problem = delayedEffectProblem(queued.effect.kind, describeFault(error, services.url, runId));
  if (problem) enqueueFailureNotice(context, problem, key);
  return false;
}

export function dropEffect({ store, reader }: FailureContext, key: string, error: unknown): void {
  const queued = store.thread.outbox.get(key);
  if (!queued) return;
  store.record({ type: "delivered", key });
  const body = droppedEffectComment(reader.site, queued.effect.kind, error as Error, store.thread.onGitHub?.by);
  // When no comment can be posted, neither can one that says so.
  if (body && queued.topic?.kind !== "failure")
    store.enqueue(`undone-${key}`, { kind: "comment", body }, { kind: "failure" });
}

/** For a job that cannot push at all. People are told once for each state of the journal. */
export async function postUnsavedFailure({ services, store, reader }: FailureContext, error: unknown): Promise<void> {
  const prefix = `unsaved-${store.commit ?? store.number}-`;
  await reader.refresh();
  if (ownComments(reader).some(({ key }) => key.startsWith(prefix))) return;
  const cause = describeFault(error, services.url, services.job.runId);
  const problem = addSentence(cause, "So the run could not be saved. Commands that have no answer yet are kept.");
  const body = failureComment(reader.site, problem, store.thread.onGitHub?.by);
  await postOnce(services, reader, { key: prefix + services.job.runId, on: store.commentTarget, body });
}

/** Once for each cause and place. A command that got no reply counts as a new place, so a `/retry` that fails is told. */
function enqueueFailureNotice({ store, reader }: FailureContext, problem: Problem, effect?: string): void {
  const { thread, run } = store;
  const replies = effectsAbout(thread, "reply").length + effectsAbout(thread, "denial").length;
  const place = `${run?.state.start.runId}-${run?.state.latest?.order}-${thread.handled.size - replies}`;
  const key = `fault-${place}-${problem.code}`;
  const body = failureComment(reader.site, problem, thread.onGitHub?.by);
  store.enqueue(key, { kind: "comment", body }, { kind: "failure", effect });
}
