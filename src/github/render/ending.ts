import type { RunState, Visit } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { commandInfo, findStartingCommand } from "../commands/syntax/table.js";
import { isOneOff } from "../thread/one-off.js";
import { code } from "./inert.js";
import { command, type RunView, type Site, titleOf } from "./view.js";

/** The code of a cancel that closing the thread's own issue or pull request caused. */
export const CLOSED = "issue.closed";

export function wasClosed({ stop }: RunState): boolean {
  return stop?.status === "cancelled" && stop.problem.code === CLOSED;
}

/** The command that ends a pause. At a cap of the budget, `/continue` would only pause again. */
export function commandToResume({ stop }: RunState): string {
  const raiseTo = stop?.status === "paused" && stop.problem.raiseTo;
  return raiseTo ? `budget ${raiseTo}` : "continue";
}

/** How to start again after a run was cancelled or rejected. */
export function restartAdvice({ site, number, thread, onGitHub, state, bundle }: RunView): string {
  const run = command(site, `run ${bundle.root.id}`);
  const oneOff = isOneOff({ onGitHub }) && findStartingCommand(bundle.root.id);
  if (oneOff) return `${command(site, `${oneOff} ${commandInfo(oneOff)?.usage}`)} starts again.`;
  if (wasClosed(state)) return `Once #${number} is open again, ${run} starts a new run.`;
  if (thread.kind === "pull" || !onGitHub.pull) return `${run} starts a new run.`;
  if (thread.pullClosed) return `${run} starts a new run, on a new branch.`;
  return `${run} starts a new run on this branch, and asks every gate again. Sent on #${number}, it starts over on a new branch and closes this pull request.`;
}

/** For a finished run whose pull request a person merges. `when` ends the sentence. */
export function mergeAdvice({ onGitHub }: RunView, when: string): string {
  if (!onGitHub.foundDraft) return `Merge this pull request ${when}.`;
  return `If this pull request is still a draft, mark it ready for review. Merge it ${when}.`;
}

export function approvalsAtStakeProblem(site: Site, gates: readonly Visit[]): Problem {
  const titles = [...new Set(gates.map((gate) => `"${titleOf(gate)}"`))].join(", ");
  const c = (text: string): string => command(site, text);
  return {
    code: "run.approved",
    message: `A new run here would drop the approvals of ${titles}, so none was started.`,
    next: `${c("status")} lists the commands that keep them. To start over all the same, send ${c("cancel")} first.`,
  };
}

export function replacedPullProblem(issue: number, where: number): Problem {
  return {
    code: "pull.replaced",
    message: `A newer run of #${issue} has taken this pull request's place, so no second one was started.`,
    next: `Direct that run in #${where}, or cancel it there first.`,
  };
}

export function retiredComment({ issue, by, close }: { issue: number; by: string; close: boolean }): string {
  const started = `${code(by)} has started a new run of #${issue}, on a new branch.`;
  if (close) return `${started} This pull request is closed in its favour. Its branch is kept.`;
  return `${started} This pull request keeps its approvals, but no longer closes the issue, and Towpath will not change or merge it. Merge it or close it yourself.`;
}
