import { offeredActions } from "../../engine/board.js";
import { judgeTesting, skippedChecks } from "../../engine/gates/testing.js";
import { hasEnded, type Visit } from "../../engine/state.js";
import { changesFiles } from "../../workflow/model.js";
import { findStartingCommand } from "../commands/syntax/table.js";
import { type OlderReview, olderReviews } from "../thread/older-reviews.js";
import { fenced, folded, inline } from "./inert.js";
import { command, commitLink, type RunView, short, titleOf } from "./view.js";

export function findOlderReview(view: RunView, { path }: Visit): OlderReview | undefined {
  return olderReviews(view).find(({ visit }) => visit.path === path);
}

/** As in "approved the older commit 1a2b3c4". */
export function describeOlderReview(review: OlderReview): string {
  return `${review.result.verdict} ${describeReviewed(review, short(review.commit))}`;
}

export function describeReviewed({ isOfOtherBase }: OlderReview, commit: string): string {
  return isOfOtherBase ? `the diff of ${commit} against an earlier base` : `the older commit ${commit}`;
}

/** The command that has a step review again, if there is one that works now. */
export function findReviewCommand({ state, bundle: { root }, thread }: RunView, { key }: Visit): string | undefined {
  const action = offeredActions(state, root).find(({ force, redo }) => force.includes(key) || redo === key);
  if (thread.pullClosed) return undefined;
  if (action || !hasEnded(state)) return action?.command;
  // Only a new run can, and one that also builds is too much to offer for a review.
  if (thread.kind !== "pull" || changesFiles(root)) return undefined;
  return findStartingCommand(root.id) ?? `run ${root.id}`;
}

export function olderReviewLine(view: RunView, review: OlderReview): string {
  const { visit, result, commit } = review;
  const again = findReviewCommand(view, visit);
  const fact = `**${inline(titleOf(visit))}** ${result.verdict} ${describeReviewed(review, commitLink(view.site, commit))}, and has not seen this one.`;
  return `ℹ️ ${fact}${again ? ` ${command(view.site, again)} reviews it.` : ""}`;
}

export function skippedCheckLines({ bundle, state, config }: RunView): string[] {
  const names = new Set(skippedChecks(bundle, state).map((visit) => `"${inline(titleOf(visit))}"`));
  if (names.size === 0) return [];
  const skipped = `${[...names].join(" and ")} ${names.size > 1 ? "were" : "was"} skipped`;
  if (judgeTesting(bundle, state, config.test) !== "no-command") return [`⚠️ **${skipped}.**`];
  return [`⚠️ **No tests were run.** ${skipped}, and \`.github/towpath.yml\` has no \`test\` command.`];
}

/** For a run that has finished, and so has no test step still to come. */
export function untestedLines(view: RunView): string[] {
  const skipped = skippedCheckLines(view);
  if (skipped.length > 0 || judgeTesting(view.bundle, view.state, view.config.test) !== "not-run") return skipped;
  return ["⚠️ **No tests were run.** No step of this run used the project's `test` command or checked the change."];
}

export function failedOutput(check: Visit): string | undefined {
  const detail = check.result?.problem?.detail;
  return detail && folded(`Output of "${inline(titleOf(check))}"`, fenced(detail));
}
