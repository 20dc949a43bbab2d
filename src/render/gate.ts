import { approvingOption, isRejection } from "../engine/decide.js";
import type { GateRequest } from "../engine/events.js";
import { isSuperseded, type Visit } from "../engine/state.js";
import { whoMayDecide } from "../gates/approvers.js";
import { withheldAt } from "../gates/resolve.js";
import { failedChecks, standingRejections } from "../gates/verdicts.js";
import type { Lane } from "../workflow/board.js";
import type { ApproverRules } from "../workflow/model.js";
import { offers } from "./board.js";
import { block, clip, code, fenced, folded, inline, paragraphs } from "./inert.js";
import {
  command,
  commitLink,
  type Difference,
  differenceText,
  fileLink,
  fileList,
  heading,
  mention,
  plural,
  type RunView,
  type Site,
  titleOf,
} from "./view.js";

export interface Shown {
  rules: ApproverRules;
  files: string[];
  /** The text of `show_file`. */
  shownFile?: string;
  /** Since the approval that went stale, or else since the gate's last version. */
  difference?: Difference;
  /** The branch moved while the gate was waiting. */
  replaced: boolean;
}

const MAX_FILE_CHARACTERS = 25_000;

export function gateComment(view: RunView, visit: Visit, gate: GateRequest, shown: Shown): string {
  const { site, head } = view;
  const { files, difference } = shown;
  const { decisions, actions } = offers(view, visit);
  const since = visit.stale
    ? "**The earlier approval no longer holds.** Changed since"
    : shown.replaced
      ? "**The branch has moved.** Changed"
      : "Changed since the last round";
  const withdrawn = visit.stale?.changed.length === 0 && "**The earlier approval was withdrawn by its reviewer.**";
  return paragraphs(
    heading("✋", titleOf(visit)),
    block(clip(gate.message, 4000)),
    withdrawn ||
      (difference
        ? differenceText(site, difference, since)
        : visit.stale && "**The earlier approval no longer holds:** the branch's history was rewritten."),
    warnings(view, gate),
    head &&
      `**At commit ${commitLink(site, head)}**${files.length > 0 ? `, ${plural(files.length, "file")}:\n${fileList(site, head, files)}` : ""}`,
    decisions.join("\n"),
    awaiting(shown.rules, view.berth.by),
    fileSection(view, gate, shown.shownFile),
    actions.length > 0 &&
      folded("More that you can do", actions.join("\n"), withheldAt(view.bundle.root, visit).length > 0),
  );
}

function warnings({ site, state }: RunView, gate: GateRequest): string {
  if (gate.covers !== "diff") return "";
  const failing = failedChecks(state).map((visit) =>
    paragraphs(
      `❌ **${inline(titleOf(visit))} failed**, so this cannot be approved yet. Push a fix, or run it again with ${command(site, "retry")}.`,
      visit.result?.problem?.detail && folded("Its output", fenced(visit.result.problem.detail)),
    ),
  );
  const rejected = standingRejections(state).map(
    (visit) =>
      `⚠️ **${inline(titleOf(visit))} rejected this version.** Its report is above. Approving accepts it anyway.`,
  );
  const outdated = [...state.visits.values()].flatMap((visit) => {
    const last =
      visit.result?.status === "skipped" &&
      !isSuperseded(state, visit.path) &&
      state.lastResults.get(visit.stepId)?.result;
    return last && last.report?.kind === "review" && last.commit
      ? `ℹ️ The last report of **${inline(titleOf(visit))}** covers the older commit ${commitLink(site, last.commit)}.`
      : [];
  });
  return paragraphs(...failing, ...rejected, ...outdated);
}

/** What to type, as a list. */
export function choices(site: Site, gate: GateRequest, withheld: Lane["without"]): string[] {
  const approving = approvingOption(gate.options);
  const revisable = gate.rework !== undefined && !withheld.includes("revise");
  const rejecting = gate.options.find(isRejection);
  const afterRejection = {
    abort: "ends the run",
    skip: "goes on all the same",
    retry: "asks again",
    revise: "sends it back to the agent",
  };
  const ownRevise = gate.options.some((option) => option.toLowerCase() === "revise");
  const others = gate.options.filter(
    (option) => ![approving, rejecting].includes(option) && option.toLowerCase() !== "revise",
  );
  const lines = [
    !withheld.includes("approve") &&
      approving &&
      `${command(site, "approve")} goes on${approving.toLowerCase() === "approve" ? "" : ` with ${code(approving)}`}`,
    ...others.map((option) => command(site, `choose ${option.replace(/[`\s]+/g, " ")}`)),
    (ownRevise || (revisable && gate.onReject !== "revise")) &&
      `${command(site, "revise <what to change>")} sends it back`,
    rejecting &&
      `${command(site, gate.onReject === "revise" ? "reject <what to change>" : "reject")} ${afterRejection[gate.onReject]}`,
  ];
  return lines.filter(Boolean).map((line) => `- ${line}`);
}

function awaiting(rules: ApproverRules, starter: string): string {
  const { count = 1, reviewers = [] } = rules;
  const who = whoMayDecide(rules, mention);
  const limits = `${count > 1 ? ` ${count} must approve.` : ""}${rules.starter === false ? ` Not ${code(starter)}, who started the run.` : ""}`;
  const named = [...(rules.users ?? []), ...(rules.teams ?? [])];
  const asked = reviewers.filter((name) => !named.includes(name));
  const nudged =
    asked.length + named.length === 0 && rules.starter !== false ? ` (started by ${mention(starter)})` : "";
  return `Waiting for ${who}${nudged}.${limits}${asked.length > 0 ? ` Review requested from ${asked.map(mention).join(", ")}.` : ""}`;
}

function fileSection({ site, head }: RunView, { showFile }: GateRequest, text: string | undefined): string | undefined {
  if (showFile === undefined) return undefined;
  if (text === undefined) return `The file to show, ${code(showFile)}, does not exist.`;
  const cut = clip(text, MAX_FILE_CHARACTERS);
  const body = /\.(md|markdown)$/i.test(showFile) ? block(cut) : fenced(cut);
  const rest = cut !== text && `The rest is in ${head ? fileLink(site, head, showFile) : code(showFile)}.`;
  return folded(`Read ${inline(showFile.split("/").at(-1) ?? "")} here`, paragraphs(body, rest));
}
