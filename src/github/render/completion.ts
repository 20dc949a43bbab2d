import {
  failedChecks,
  judgements,
  overriddenGates,
  standingRejections,
  unpassed,
} from "../../engine/gates/verdicts.js";
import type { RunState, Visit } from "../../engine/state.js";
import { olderReviews } from "../thread/older-reviews.js";
import { isOneOff } from "../thread/one-off.js";
import { renderAccounts } from "./accounts.js";
import { describeOpenIssue } from "./base.js";
import { failedOutput, findOlderReview, olderReviewLine, untestedLines } from "./caveats.js";
import { type CiStanding, ciAdvice } from "./ci.js";
import { mergeAdvice } from "./ending.js";
import { code, codeList, inline, paragraphs } from "./inert.js";
import { describeOneOffEnding } from "./one-off.js";
import { waitingCiNote } from "./pull.js";
import { lateWordsNote } from "./unheard.js";
import { command, commitLink, heading, mention, nextStep, type RunView, titleOf } from "./view.js";

const UNSEEN = "Nobody has been asked to review the final changes.";
const MAX_NAMES = 20;

export interface Ending {
  /** The files in which the branch conflicts with its base. */
  conflicts: readonly string[];
  /** Given if Towpath is to merge. */
  ci?: CiStanding;
  /** The project's checks that have failed on the head commit. */
  failedCi: readonly string[];
  /** Towpath's branch has changes that no gate has shown. */
  isUnseen: boolean;
}

export function doneComment(view: RunView, ending: Ending): string {
  const { lead, rest } = renderAccounts(view);
  if (isOneOff(view)) return paragraphs(describeOneOffEnding(view), lead, rest);
  return paragraphs(describeEnding(view, ending), lateWordsNote(view), lead, rest);
}

function describeEnding(view: RunView, { conflicts, ci, failedCi, isUnseen }: Ending): string {
  const { site, state, onGitHub, head, bundle } = view;
  const finished = `${bundle.root.name} has finished`;
  const caveats = [...untestedLines(view), ...olderReviews(view).map((one) => olderReviewLine(view, one))];
  const blocking = [...failedChecks(state), ...standingRejections(state)];
  if (blocking.length > 0) {
    const here = blocking.filter((visit) => !findOlderReview(view, visit));
    return paragraphs(
      heading("⚠️", `${finished}, but does not pass`),
      here.length > 0 && `${titles(here)} did not pass on this commit.`,
      ...caveats,
      nextStep(onGitHub.by, describeWayOn(view, blocking)),
      ...failedChecks(state).map(failedOutput),
    );
  }
  if (head === undefined)
    return paragraphs(
      heading("✅", finished),
      `${mention(onGitHub.by)} It changed no files, so there is no pull request.`,
    );
  if (conflicts.length > 0) {
    const { base, branch } = onGitHub;
    const files = codeList(conflicts, MAX_NAMES);
    return paragraphs(
      heading("⚠️", `${finished}, but cannot be merged yet`),
      [...passage(state), `The branch now conflicts with ${code(base)} in ${files}.`].join(" "),
      ...caveats,
      nextStep(onGitHub.by, `Merge ${code(base)} into ${code(branch)}, settle the conflicts and push.`),
    );
  }
  const next = ci ? describeMerging(view, ci) : undefined;
  if (failedCi.length > 0) {
    const failure = `${codeList(failedCi, MAX_NAMES)} failed on ${commitLink(site, head)}.`;
    return paragraphs(
      heading("⚠️", `${finished}, but CI failed`),
      isUnseen ? `${failure} ${UNSEEN}` : failure,
      ...caveats,
      nextStep(onGitHub.by, `Push a fix, or run CI again.${ci ? " Towpath merges once it is green." : ""}`),
    );
  }
  return paragraphs(
    heading("✅", finished),
    [
      mention(onGitHub.by),
      ...passage(state),
      next ??
        (isUnseen ? `${UNSEEN} Review them, then merge this pull request.` : mergeAdvice(view, "when you are ready")),
    ].join(" "),
    ...caveats,
    describeOpenIssue(view),
    !ci && onGitHub.ownBranch && waitingCiNote(view),
  );
}

function describeMerging({ site, config }: RunView, ci: CiStanding): string {
  const advice = ciAdvice(site, ci);
  if (advice) return advice;
  if (ci.kind === "tested-only")
    return "This repository has no CI. The run's own checks passed on this commit, so Towpath merges it.";
  return config.merge === "auto" && ci.isHeldByRules
    ? "Nothing more to do: Towpath hands this pull request to GitHub's auto-merge."
    : "Nothing more to do: Towpath merges this pull request once its CI is green.";
}

function describeWayOn({ site, state, bundle }: RunView, blocking: readonly Visit[]): string {
  if (failedChecks(state).length > 0) return `Push a fix, or run a failed check again with ${command(site, "retry")}.`;
  if (blocking.every(({ result }) => result?.covers)) return "Push a fix, and it is reviewed again.";
  return `Push a fix, then start a new run with ${command(site, `run ${bundle.root.id}`)}, which asks every gate again.`;
}

function titles(visits: readonly Visit[]): string {
  return [...new Set(visits.map((visit) => `"${inline(titleOf(visit))}"`))].join(" and ");
}

/** How a finished run came to pass. */
function passage(state: RunState): string[] {
  const [overridden, accepted] = [overriddenGates(state), unpassed(state)];
  const exceptions = [
    ...(accepted.length > 0 ? [`It finished although ${titles(accepted)} did not pass.`] : []),
    ...(overridden.length > 0 ? [`An admin overrode ${titles(overridden)}.`] : []),
  ];
  const wasDecided = judgements(state).some(({ decision }) => decision?.by.length);
  return exceptions.length === 0 && wasDecided ? ["Every gate has passed."] : exceptions;
}
