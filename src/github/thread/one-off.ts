import { hasEnded, isAbandoned } from "../../engine/state.js";
import { isOneOffWorkflow } from "../commands/syntax/table.js";
import type { Placement, StartRequest } from "./events.js";
import { effectsAbout, type Thread } from "./state.js";
import type { ThreadStore } from "./store.js";

/** A run that makes one change on a person's pull request. It has no say in whether that passes, and leaves when it ends. */
export function isOneOff({ onGitHub, bundle }: { onGitHub: Placement; bundle: { root: { id: string } } }): boolean {
  return !onGitHub.ownBranch && !onGitHub.replacesOther && isOneOffWorkflow(bundle.root.id);
}

/** The start that is still to begin, unless it is for a one-off run. */
export function findBlockingRequest({ pending }: Thread): StartRequest | undefined {
  return isOneOffWorkflow(pending?.request.workflow) ? undefined : pending?.request;
}

/** Call it once GitHub shows all that is saved. The pull request then has no run, so a push or a review starts no work. */
export function leaveIfOver(store: ThreadStore): void {
  const { current, thread } = store;
  if (!current || !isOneOff(current) || thread.outbox.size > 0) return;
  const { run, branch, onGitHub } = current;
  const isTold = effectsAbout(thread, "completion").at(-1)?.runId === onGitHub.runId;
  if (isAbandoned(run.state) || (hasEnded(run.state) && isTold && !branch.unpushed)) store.leave();
}
