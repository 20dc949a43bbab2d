import { approvingOption } from "../../engine/decide.js";
import type { GateRequest } from "../../engine/events.js";
import { whoMayDecide } from "../../engine/gates/approvers.js";
import { isLastGate } from "../../engine/gates/position.js";
import { hasMovedSinceReview, isAbout, reviews, standingRejections } from "../../engine/gates/verdicts.js";
import type { Outdated } from "../../engine/staleness/outdated.js";
import type { Visit } from "../../engine/state.js";
import type { ApproverRules } from "../../workflow/model.js";
import { olderReviews } from "../thread/older-reviews.js";
import { effectsAbout } from "../thread/state.js";
import { renderAccounts } from "./accounts.js";
import { describeBaseChange } from "./base.js";
import { blockersOf, offers } from "./board.js";
import { describeReviewed, failedOutput, findOlderReview, olderReviewLine, skippedCheckLines } from "./caveats.js";
import { withWrappedText } from "./failure-text.js";
import { findingLines, inheritedOutputs } from "./findings.js";
import { block, clip, code, codeList, fenced, folded, inline, paragraphs } from "./inert.js";
import { outdatedWarning } from "./outdated.js";
import { unheardNote } from "./unheard.js";
import {
  commentUrl,
  commitLink,
  compareLink,
  type Difference,
  fileLink,
  heading,
  hunksOf,
  mention,
  plural,
  type RunView,
  titleOf,
} from "./view.js";
import { withheldNote } from "./withheld.js";

export interface Shown {
  rules: ApproverRules;
  files: string[];
  /** The base's commit that the diff is against. */
  fork?: string;
  /** The text of `show_file`. */
  shownFile?: string;
  /** Since the approval that went stale, or else since the gate's last version. */
  difference?: Difference;
  /** The branch moved while the gate was waiting. */
  replaced: boolean;
  /** Work that was done before a document changed. */
  outdated?: Outdated;
  /** What there is to say of the project's CI. */
  ci?: string;
}

const MAX_MESSAGE_CHARACTERS = 12_000;
const MAX_FILE_CHARACTERS = 25_000;
const MAX_PATCH_CHARACTERS = 8000;
const MAX_LINKED_FILES = 30;
const MAX_UNFOLDED_FILES = 2;
const MAX_CHANGED_NAMES = 5;

/** The question, what it is about, and what to type. All that takes longer to read is folded below that. */
export function gateComment(view: RunView, visit: Visit, gate: GateRequest, shown: Shown): string {
  const { difference } = shown;
  const { decisions, actions } = offers(view, visit);
  const { subject, allFiles } = coveredFiles(view, gate, shown.files);
  const blockers = blockersOf(view, visit);
  // Those who are asked have been told already, and no review has anything new for them.
  const isRepeat = shown.replaced && hasMovedSinceReview(view.state, view.head);
  const isApprovable = blockers.length === 0 && approvingOption(gate.options) !== undefined;
  const isOnWholeChange = gate.covers === "diff" || isLastGate(view.bundle, visit);
  // A summary may quote what a force-push has dropped, so it is not posted again after one.
  const accounts = shown.replaced && difference?.patch === undefined ? {} : renderAccounts(view);
  return paragraphs(
    heading("✋", titleOf(visit)),
    withWrappedText(block(clip(gate.message, MAX_MESSAGE_CHARACTERS))),
    takenBackLine(view, visit) ?? changeLine(view, visit, shown),
    shown.outdated?.gates.includes(visit) && outdatedWarning(view.site, gate, shown.outdated),
    ...blockers.map(
      (check) =>
        `❌ **"${inline(titleOf(check))}" failed**, so this cannot be approved yet. Push a fix, or use a command below.`,
    ),
    ...findingLines(view, visit, isApprovable),
    warnings(view, visit, isApprovable),
    ...(isOnWholeChange ? skippedCheckLines(view) : []),
    shown.ci,
    accounts.lead,
    subject,
    readingLinks(view, visit, isOnWholeChange && !gate.item && shown.files.length > 0 ? shown.fork : undefined),
    invitation(shown.rules, view.onGitHub.by, isRepeat ? code : mention),
    decisions,
    ...blockers.map(failedOutput),
    ...inheritedOutputs(view, visit),
    difference?.patch && folded("What changed", fenced(clip(hunksOf(difference), MAX_PATCH_CHARACTERS), "diff")),
    fileSection(view, gate, shown.shownFile),
    accounts.rest,
    allFiles,
    withheldNote(view),
    unheardNote(view),
    actions,
  );
}

function coveredFiles(
  view: RunView,
  { item }: GateRequest,
  files: readonly string[],
): { subject?: string; allFiles?: string } {
  const { site } = view;
  const head = item?.commit ?? view.head;
  if (!head) return {};
  // An item's commit is not named, since a decision that names a commit is about the branch.
  const at = item?.commit ? "Not on the branch yet" : `At commit ${commitLink(site, head)}`;
  const links = files.slice(0, MAX_LINKED_FILES).map((path) => fileLink(site, head, path));
  if (files.length === 0) return { subject: `${at}.` };
  if (files.length <= MAX_UNFOLDED_FILES) return { subject: `${at}: ${links.join(" and ")}` };
  if (files.length > links.length) links.push(`and ${files.length - links.length} more`);
  return {
    subject: `${at}: ${plural(files.length, "file")}, listed below.`,
    allFiles: folded("The files", links.map((link) => `- ${link}`).join("\n")),
  };
}

/** The reports that the gate is about. With `fork`, the whole change too. */
function readingLinks({ site, state, thread, onGitHub, head }: RunView, gate: Visit, fork?: string): string {
  const posted = effectsAbout(thread, "report").filter(({ runId }) => runId === onGitHub.runId);
  const reports = reviews(state).flatMap(({ visit }) => {
    const report = isAbout(state, gate, visit) && posted.findLast(({ step }) => step === visit.key);
    return report ? `[The report of "${inline(titleOf(visit))}"](${commentUrl(report.key)})` : [];
  });
  const diff = onGitHub.pull ? `pull/${onGitHub.pull.number}/files` : `compare/${fork}...${head}`;
  return [...(fork ? [`[The whole diff](${site.url}/${diff})`] : []), ...new Set(reports)].join(" · ");
}

/** For a gate that people have decided before, and that a reset or a late rejection has led straight back to. */
function takenBackLine({ state, onGitHub }: RunView, { path }: Visit): string | undefined {
  const { takenBack, actedAfter = 0 } = state;
  const { announcements } = onGitHub;
  const isFirstSince = announcements.every(({ asking }) => asking <= actedAfter);
  const hasNewWork = [...state.visits.values()].some(({ work, endedAfter = 0 }) => work && endedAfter > actedAfter);
  if (!takenBack || !isFirstSince || hasNewWork || !announcements.some((one) => one.path === path)) return undefined;
  const what = takenBack.command === "reject" ? "rejected the finished work" : "reset the work that followed it";
  return `**This gate is open again:** ${inline(takenBack.by)} ${what}.`;
}

/** Why the gate is asked again, if it is. */
function changeLine(
  { site, onGitHub }: RunView,
  { stale }: Visit,
  { difference, files, replaced }: Shown,
): string | undefined {
  if (stale?.changed.length === 0) return "**The earlier approval was withdrawn by its reviewer.**";
  if (!difference) return stale && "**The earlier approval no longer holds:** the branch's history was rewritten.";
  const changed = difference.files;
  if (difference.byBase.length > 0) {
    const others = changed.filter((path) => !difference.byBase.includes(path));
    return [
      stale ? "**The earlier approval no longer holds.**" : "**This is a new version.**",
      describeBaseChange(onGitHub.base, difference.byBase),
      ...(others.length > 0 ? [`Also changed: ${codeList(others, MAX_CHANGED_NAMES)}.`] : []),
    ].join(" ");
  }
  if (stale && difference.patch === "" && changed.length > 0) {
    const what = `The approved version of ${codeList(changed, MAX_CHANGED_NAMES)} now replaces a change on ${code(onGitHub.base)}.`;
    return `**The earlier approval no longer holds.** ${what}`;
  }
  const cause = changed.length === 0 ? "This gate is open again." : "This is a new version.";
  const lead = stale ? "The earlier approval no longer holds." : replaced ? "The branch has moved." : cause;
  const what =
    changed.length === 0
      ? "Since it was last shown, nothing has changed but tick marks or a clean merge."
      : String(changed) !== String(files) && `Changed: ${codeList(changed, MAX_CHANGED_NAMES)}.`;
  const hasNothingToShow = changed.length === 0 && difference.patch === undefined;
  return [`**${lead}**`, what, !hasNothingToShow && `${compareLink(site, difference)}.`].filter(Boolean).join(" ");
}

/** What reviews have said that approving this gate would pass over. */
function warnings(view: RunView, gate: Visit, approvable: boolean): string {
  const { site, state } = view;
  const rejections = standingRejections(state).filter((visit) => isAbout(state, gate, visit));
  const rejected = rejections.map((visit) => {
    const older = findOlderReview(view, visit);
    const version = older ? describeReviewed(older, commitLink(site, older.commit)) : "this version";
    const fact =
      visit.stepType === "gate"
        ? `**"${inline(titleOf(visit))}" was rejected.**`
        : `**${inline(titleOf(visit))} rejected ${version}.**`;
    return `⚠️ ${fact}${approvable ? " Approving accepts this one anyway." : ""}`;
  });
  const others = olderReviews(view).filter(({ visit }) => !rejections.includes(visit) && isAbout(state, gate, visit));
  return paragraphs(...rejected, ...others.map((older) => olderReviewLine(view, older)));
}

/** Mentions those who are asked, or the run's starter if nobody is, and says who may decide. */
function invitation(rules: ApproverRules, starter: string, show: (name: string) => string): string {
  const { count = 1, reviewers = [], users = [], teams = [] } = rules;
  const named = [...users, ...teams];
  const asked = reviewers.filter((name) => !named.includes(name)).map((name) => show(name));
  const nudge =
    asked.length > 0
      ? `Review requested from ${asked.join(", ")}. `
      : named.length === 0 && rules.starter !== false
        ? `${show(starter)} `
        : "";
  const who = whoMayDecide(rules, show).replace(/^a/, "A");
  const limits = [
    count > 1 && `${count} must approve`,
    rules.starter === false && `not ${code(starter)}, who started the run`,
  ].filter(Boolean);
  return `${nudge}${who} can reply${limits.length > 0 ? ` (${limits.join("; ")})` : ""}:`;
}

function fileSection(view: RunView, { showFile, item }: GateRequest, text: string | undefined): string | undefined {
  const { site } = view;
  const head = item?.commit ?? view.head;
  if (showFile === undefined) return undefined;
  if (text === undefined) return `The file to show, ${code(showFile)}, does not exist.`;
  const cut = clip(text, MAX_FILE_CHARACTERS);
  const body = /\.(md|markdown)$/i.test(showFile) ? block(cut) : fenced(cut);
  const rest = cut !== text && `The rest is in ${head ? fileLink(site, head, showFile) : code(showFile)}.`;
  return folded(`Read ${inline(showFile.split("/").at(-1) ?? "")} here`, paragraphs(body, rest));
}
