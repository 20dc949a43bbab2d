import { hasEnded, isAbandoned } from "../../engine/state.js";
import type { Placement, StartRequest } from "./events.js";
import { effectsAbout, type Thread } from "./state.js";
import type { ThreadStore } from "./store.js";

/** A run that makes one change on a person's pull request. It has no say in whether that passes, and leaves when it ends. */
export function isOneOff({ onGitHub }: { onGitHub: Placement }): boolean {
  return onGitHub.oneOff === true;
}

/** The start that is still to begin, unless it is for a one-off run. */
export function findBlockingRequest({ pending }: Thread): StartRequest | undefined {
  return pending?.request.oneOff ? undefined : pending?.request;
}

/** Call it once GitHub shows all that is saved. The pull request then has no run, so a push or a review starts no work. */
export function leaveIfOver(store: ThreadStore): void {
  const { current, thread } = store;
  if (!current || !isOneOff(current) || thread.outbox.size > 0) return;
  const { run, branch, onGitHub } = current;
  const isTold = effectsAbout(thread, "completion").at(-1)?.runId === onGitHub.runId;
  if (isAbandoned(run.state) || (hasEnded(run.state) && isTold && !branch.unpushed)) store.leave();
}
