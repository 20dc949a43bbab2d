import { NOTHING_TO_DO } from "../../engine/accounts.js";
import { offeredActions } from "../../engine/board.js";
import type { Stop } from "../../engine/events.js";
import { awaited } from "../../engine/state.js";
import { isWithdrawn } from "../thread/run-standing.js";
import { nothingToDoComment } from "./accounts.js";
import { restartAdvice } from "./ending.js";
import { block, inline, paragraphs, quoted } from "./inert.js";
import { problemComment } from "./replies.js";
import { command, heading, mention, nextStep, type RunView, titleOf } from "./view.js";
import { withdrawnComment } from "./withdrawal.js";

export function stopComment(view: RunView, stop: Extract<Stop, { problem: unknown }>): string {
  const { site, state, onGitHub, bundle } = view;
  if (isWithdrawn(state)) return withdrawnComment(view, stop.problem);
  if (stop.problem.code === NOTHING_TO_DO) return nothingToDoComment(view, stop.problem);
  const { problem, status, path } = stop;
  const visit = path === undefined ? undefined : state.visits.get(path);
  const at = visit ? ` at "${titleOf(visit)}"` : "";
  if (status === "cancelled" || status === "aborted") {
    const again = `Finished steps stay on the branch. ${restartAdvice(view)}`;
    return paragraphs(
      heading("⏹️", `The run has ended${at}`),
      block(problem.message),
      problem.detail && quoted(problem.detail),
      again,
    );
  }
  if (problem.code === "run.paused") {
    return paragraphs(
      heading("⏸️", problem.message.replace(/\.$/, "")),
      `${command(site, "continue")} carries on. ${inline(problem.next)}`,
    );
  }
  if (problem.raiseTo) {
    const next = `Comment ${command(site, `budget ${problem.raiseTo}`)} to raise it and carry on, or ${command(site, "cancel")}.`;
    return problemComment(site, `Paused${at}`, { ...problem, next }, onGitHub.by, "");
  }
  const title = `${status === "failed" ? "Stopped" : "Paused"}${at}`;
  const { action } = problem;
  const isOffered = offeredActions(state, bundle.root).some(({ command: name }) => name === action?.command);
  if (!action || !isOffered) return problemComment(site, title, problem, onGitHub.by);
  // The action carries the run on by itself.
  const next = action.before + command(site, action.command) + action.after;
  const then = `After a fix of your own, comment ${command(site, "retry")}.`;
  return problemComment(site, title, { ...problem, next }, onGitHub.by, then);
}

export function reminderComment({ site, state, onGitHub }: RunView, asked: { id: number; on: number }): string {
  const visit = awaited(state);
  const rules = onGitHub.announcements.at(-1)?.rules ?? {};
  const people = [...new Set([...(rules.reviewers ?? []), ...(rules.users ?? []), ...(rules.teams ?? [])])];
  const link = `[${inline(visit ? titleOf(visit) : "The run")}](${site.url}/issues/${asked.on}#issuecomment-${asked.id})`;
  return `${(people.length > 0 ? people : [onGitHub.by]).map(mention).join(" ")} ${link} is still waiting for you. Nothing is decided until someone answers.`;
}

export const DISMISSAL =
  "This review was given before the code was final, and is dismissed only so that it does not count as the code's approval. It did count for its gate, unless Towpath has replied otherwise.";

export function undismissedComment(reviewer: string): string {
  return paragraphs(
    heading("⚠️", "A review has to be dismissed"),
    `The approval by ${mention(reviewer)} was given before the code was final, but branch rules would count it for the code, and GitHub does not let Towpath dismiss it.`,
    nextStep(
      undefined,
      "Dismiss that review, or ask a maintainer to. The gate stays decided, and the `towpath` check waits until then.",
    ),
  );
}
