import { type UnrenewedReview, unrenewedReviews } from "../../engine/gates/verdicts.js";
import type { RunState } from "../../engine/state.js";
import { isAbandoned } from "./run-standing.js";
import { judgedVersion } from "./staleness.js";
import type { RunOnGitHub } from "./state.js";
import type { ThreadStore } from "./store.js";

/** `isOfOtherBase`: the commit is still the head, but its diff is against another base now. */
export type OlderReview = UnrenewedReview & { isOfOtherBase: boolean };

/** The verdicts that were given on another diff than the head's. One that is not compared yet counts as that. */
export function olderReviews(view: { state: RunState; onGitHub: RunOnGitHub; head?: string }): OlderReview[] {
  const { state, onGitHub, head } = view;
  if (head === undefined) return [];
  return unrenewedReviews(state)
    .filter((review) => !holdsAt(onGitHub, review, head))
    .map((review) => ({ ...review, isOfOtherBase: review.commit === head }));
}

/** Records whether each verdict holds for the head's diff, so that checks and comments can say so without a clone. */
export async function compareReviews(store: ThreadStore): Promise<void> {
  const { current, thread } = store;
  const head = current?.branch.shown;
  if (!current || head === undefined || thread.pullClosed || isAbandoned(current.run.state)) return;
  for (const review of unrenewedReviews(current.run.state)) {
    if (holdsAt(current.onGitHub, review, head) !== undefined) continue;
    const { visit, result, commit } = review;
    const version = (await judgedVersion(current, visit, result)) ?? { commit };
    const changed = await current.branch.target.changedSince(version, head, result.covers ?? "diff");
    store.record({ type: "compared", path: visit.path, commit, head, holds: changed.length === 0 });
  }
}

/** Undefined when only a comparison can tell. */
function holdsAt(onGitHub: RunOnGitHub, { visit, commit }: UnrenewedReview, head: string): boolean | undefined {
  if (commit === head && !onGitHub.retargeted) return true;
  const compared = onGitHub.compared?.get(visit.path);
  return compared?.commit === commit && compared.head === head ? compared.holds : undefined;
}
