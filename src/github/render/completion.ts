import {
  failedChecks,
  judgements,
  olderReviews,
  overriddenGates,
  standingRejections,
  unpassed,
} from "../../engine/gates/verdicts.js";
import type { RunState, Visit } from "../../engine/state.js";
import { describeOpenIssue } from "./base.js";
import { findOlderReview, olderReviewLine, skippedCheckLines } from "./caveats.js";
import { type CiStanding, ciAdvice } from "./ci.js";
import { code, codeList, inline, paragraphs } from "./inert.js";
import { WAITING_CI } from "./pull.js";
import { command, heading, mention, nextStep, type RunView, titleOf } from "./view.js";

const BY_HAND = "Merge this pull request when you are ready.";
const UNSEEN = "No gate has shown the final changes to a person. Review them, then merge this pull request.";
const MAX_CONFLICTS = 20;

/** `conflicts` are the files in which the branch conflicts with its base. `ci` is given if Towpath is to merge. */
export function doneComment(view: RunView, conflicts: readonly string[], ci?: CiStanding): string {
  const { site, state, onGitHub, head, bundle } = view;
  const finished = `${bundle.root.name} has finished`;
  const caveats = [...skippedCheckLines(view), ...olderReviews(state, head).map((one) => olderReviewLine(view, one))];
  const blocking = [...failedChecks(state), ...standingRejections(state)];
  if (blocking.length > 0) {
    const here = blocking.filter((visit) => !findOlderReview(view, visit));
    return paragraphs(
      heading("⚠️", `${finished}, but does not pass`),
      here.length > 0 && `${titles(here)} did not pass on this commit.`,
      ...caveats,
      nextStep(onGitHub.by, describeWayOn(view, blocking)),
    );
  }
  if (head === undefined)
    return paragraphs(
      heading("✅", finished),
      `${mention(onGitHub.by)} It changed no files, so there is no pull request.`,
    );
  if (conflicts.length > 0) {
    const { base, branch } = onGitHub;
    const files = codeList(conflicts, MAX_CONFLICTS);
    return paragraphs(
      heading("⚠️", `${finished}, but cannot be merged yet`),
      [...passage(state), `The branch now conflicts with ${code(base)} in ${files}.`].join(" "),
      ...caveats,
      nextStep(onGitHub.by, `Merge ${code(base)} into ${code(branch)}, settle the conflicts and push.`),
    );
  }
  const next = ci ? describeMerging(view, ci) : undefined;
  const unseen = onGitHub.ownBranch && !wasShown(state, head);
  return paragraphs(
    heading("✅", finished),
    [mention(onGitHub.by), ...passage(state), next ?? (unseen ? UNSEEN : BY_HAND)].join(" "),
    ...caveats,
    describeOpenIssue(view),
    !ci && onGitHub.ownBranch && site.ciNeedsClick && WAITING_CI,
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
  if (blocking.every(({ result }) => result?.covers)) return "Push a fix, and it is judged again.";
  return `Push a fix, then start a new run with ${command(site, `run ${bundle.root.id}`)}.`;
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

function wasShown(state: RunState, head: string): boolean {
  return judgements(state).some(
    ({ decision, result }) => decision?.by.length && (result?.commit === head || result?.covers === "diff"),
  );
}
