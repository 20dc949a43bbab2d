import type { EarlierFinding, Report, Review } from "../../engine/events.js";
import { failedChecks, isInherited } from "../../engine/gates/verdicts.js";
import type { Visit } from "../../engine/state.js";
import { block, clip, folded, inline, paragraphs, quoted } from "./inert.js";
import { notesOf } from "./notes.js";
import { commitLink, fileLink, heading, type RunView, STATE_COMMIT, titleOf } from "./view.js";

const MAX_CHARACTERS = 55_000;

/** The comment, and the whole report when the comment had to be cut. That is then stored as `file`. */
export function reportComment(
  view: RunView,
  visit: Visit,
  report: Extract<Report, { kind: "text" | "review" }>,
  { round, file }: { round: number; file: string },
): { body: string; whole?: string } {
  const { site } = view;
  const commit = view.head && visit.result?.commit;
  const parts =
    report.kind === "review"
      ? reviewParts(view, visit, report.review, round, commit)
      : [heading("📝", titleOf(visit)), block(clip(report.text, MAX_CHARACTERS - 5000))];
  const notes = notesOf(visit).map((note) => `<sub>${note}</sub>`);
  const whole = report.kind === "text" ? report.text : paragraphs(...parts);
  let room = MAX_CHARACTERS;
  // Whole parts are kept or left out, so no table or quote is ever cut in the middle.
  const fitting = parts.filter((part) => {
    room -= part.length + 2;
    return room >= 0;
  });
  const cut = fitting.length < parts.length || whole.length > MAX_CHARACTERS - 5000;
  const link = cut && `**Cut for length.** [Read the whole report](${site.url}/blob/${STATE_COMMIT}/${file}).`;
  return { body: paragraphs(...fitting, link, ...notes), whole: cut ? whole : undefined };
}

const SEVERITIES = { blocker: "🛑 Blocker", major: "🟠 Major", minor: "🔹 Minor" };

function reviewParts({ site, state }: RunView, visit: Visit, review: Review, round: number, commit?: string): string[] {
  const approved = review.verdict === "approved";
  const met = review.criteria.filter((criterion) => criterion.met);
  const unmet = review.criteria.filter((criterion) => !criterion.met);
  const order = Object.keys(SEVERITIES);
  const findings = review.findings.toSorted((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
  const failed = failedChecks(state);
  const failing = failed.map(
    (check) =>
      `❌ **"${inline(titleOf(check))}" failed** on this commit${isInherited(check) ? ", as it does on the base branch" : ""}.`,
  );
  const facts = [
    `Round ${round}`,
    commit && `commit ${commitLink(site, commit)}`,
    `${met.length} of ${review.criteria.length} criteria met`,
  ];
  return [
    reviewHeading(visit, approved, failed),
    ...failing,
    block(clip(review.summary, 3000)),
    facts.filter(Boolean).join(" · "),
    ...findings.map(({ severity, title, detail, file, line }) => {
      const where = file && commit ? ` · ${fileLink(site, commit, file.replace(/^\.\//, ""), line)}` : "";
      return paragraphs(
        `**${SEVERITIES[severity]}:** ${inline(title, 200)}${where}`,
        detail && quoted(clip(detail, 3000)),
      );
    }),
    ...criteriaLists(unmet),
    ...earlierFindingLists(review, visit.result?.commit),
    ...criteriaLists(met).map((list, part) => folded(part === 0 ? "Criteria that are met" : "More that are met", list)),
    ...(approved ? [] : ["<sub>This report needs no reply. Towpath comments again when it needs you.</sub>"]),
  ];
}

/** The heading is all that a notification shows, so it must not say that the change is fine while a check fails. */
function reviewHeading(visit: Visit, approved: boolean, failed: readonly Visit[]): string {
  const title = titleOf(visit);
  if (!approved) return heading("❌", `${title}: Rejected`);
  if (failed.length === 0) return heading("✅", `${title}: Approved`);
  if (failed.every(isInherited)) return heading("⚠️", `${title}: Checks fail as on the base; no other objection`);
  return heading("❌", `${title}: Checks failed; no other objection`);
}

const OUTCOMES: Record<EarlierFinding["outcome"], string> = {
  open: "❌ Still open",
  fixed: "✅ Fixed",
  withdrawn: "➖ Withdrawn",
  unmentioned: "❔ Not reported again, with no reason given",
};

function earlierFindingLists({ earlier }: Review, commit: string | undefined): string[] {
  if (!earlier) return [];
  const isSameCommit = commit !== undefined && earlier.commit === commit;
  const rows = earlier.findings.map(({ title, outcome, note }) => {
    const label = outcome === "fixed" && isSameCommit ? "❔ Called fixed, but no file has changed" : OUTCOMES[outcome];
    return `- ${label}: **${inline(title, 200)}**${note ? ` · ${inline(note)}` : ""}`;
  });
  return ["**Findings of the last review**", ...joinInParts(rows)];
}

const ROWS_PER_PART = 20;

function criteriaLists(criteria: Review["criteria"]): string[] {
  const rows = criteria.map(
    ({ id, text, met, evidence }) =>
      `- ${met ? "✅" : "❌"} **${inline(id, 20)}** ${inline(text)}\n  _Evidence:_ ${inline(evidence, 800)}`,
  );
  return joinInParts(rows);
}

function joinInParts(rows: readonly string[]): string[] {
  return Array.from({ length: Math.ceil(rows.length / ROWS_PER_PART) }, (_, part) =>
    rows.slice(part * ROWS_PER_PART, (part + 1) * ROWS_PER_PART).join("\n"),
  );
}
