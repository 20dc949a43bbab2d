import { isWaitingForCi } from "../../engine/ci-wait.js";
import { type RunState, statusOf } from "../../engine/state.js";
import type { CurrentRun } from "./current-run.js";
import { findWaitOfAsks, type Thread } from "./state.js";
import type { ThreadStore } from "./store.js";

export { isAbandoned } from "../../engine/state.js";

export const WITHDRAWN = "run.withdrawn";

/** An optional review was taken back, so the run has no say in whether its pull request passes. */
export function isWithdrawn({ stop }: RunState): boolean {
  return stop?.status === "cancelled" && stop.problem.code === WITHDRAWN;
}

/** Stopped short, until a person has it carry on. */
export function isHalted(state: RunState): boolean {
  return ["paused", "failed"].includes(statusOf(state)) && !isWaitingForCi(state);
}

/** Whether the run has work, or a question has no answer yet, and that does not wait in the queue. */
export function needsJob(store: Pick<ThreadStore, "current" | "thread">): boolean {
  return needsAnswerNow(store.thread) || needsWorkNow(store);
}

export function needsAnswerNow(thread: Thread): boolean {
  return thread.asks.size > 0 && !findWaitOfAsks(thread);
}

export function needsWorkNow({ current, thread }: Pick<ThreadStore, "current" | "thread">): boolean {
  return needsWork(current) && !thread.waits.run;
}

/** Whether steps must run, or a conflict be resolved, before the run can rest. */
export function needsWork(current: CurrentRun | undefined): boolean {
  const status = current && statusOf(current.run.state);
  if (status === "waiting" || status === "completed") return current?.branch.behind === true;
  return status === "running";
}
