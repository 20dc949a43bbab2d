import type { Config } from "../../config/config.js";
import { actionLaneOf, laneOf } from "../../engine/board.js";
import { type RunState, statusOf } from "../../engine/state.js";
import type { Workflow } from "../../workflow/model.js";
import { isOneOff } from "../thread/one-off.js";
import type { Thread } from "../thread/state.js";

/** Whether the run has finished, and its pull request is still there for a person to merge. */
export function awaitsMerge(state: RunState, { onGitHub, pullClosed }: Thread): boolean {
  if (onGitHub && isOneOff({ onGitHub })) return false;
  const byPerson = (state.config as Partial<Config>).merge === "never" || !onGitHub?.ownBranch;
  return statusOf(state) === "completed" && onGitHub?.pull !== undefined && !pullClosed && byPerson;
}

/**
 * The lane's name on GitHub. A run waits for a person's merge in the last lane before the final one. It cannot wait for
 * Towpath's own, since a merge under the job's token starts no job that could move the label.
 */
export function shownLane(state: RunState, workflow: Workflow, thread: Thread): string | undefined {
  return (awaitsMerge(state, thread) ? actionLaneOf : laneOf)(state, workflow)?.name;
}
