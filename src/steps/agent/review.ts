import type { EarlierFinding, Review, ReviewFinding } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import { enclosingItems } from "../../engine/state.js";
import { decodeMapping, toPlain } from "../../workflow/value.js";

/** A review as the agent gives it. */
export interface GivenReview extends Omit<Review, "earlier"> {
  earlier_findings?: { number: number; outcome: "fixed" | "open" | "withdrawn"; note?: string }[];
}

export type CheckedReview = Review & {
  /** It rejects the work for the very reasons that the last review did. */
  repeated: boolean;
};

export interface LastReview {
  review: Review;
  commit?: string;
}

/** This step's review before the present one. */
export function findLastReview({ run: { state }, visit }: VisitContext): LastReview | undefined {
  const last = state.lastResults.get(visit.key);
  if (last?.result.verdict === undefined) return undefined;
  // A fan-out's items share one last result, which may be about another item.
  const itemOf = (path: string): string | undefined => enclosingItems(state, path).at(-1)?.item;
  if (itemOf(last.path) !== itemOf(visit.path)) return undefined;
  const review = toPlain(decodeMapping(last.result.output).get("result") ?? null) as unknown as Review | null;
  return review ? { review, commit: last.result.commit } : undefined;
}

export function describeEarlierFindings(last: LastReview | undefined): string {
  if (!last?.review.findings.length) return "";
  const lead =
    "The last review found these. Check each again, and say what became of it in `earlier_findings`: `fixed`, still `open`, or `withdrawn` if it was mistaken or people have accepted it. In `note`, say in one sentence how you know. Report an open one in `findings` too, under exactly the same title.";
  return `# Earlier findings\n\n${lead}\n\n${listFindings(last.review)}`;
}

/** What a builder needs of a review. The criteria that were met ask nothing of it. */
export function describeReview(review: Review): string {
  const unmet = review.criteria
    .filter(({ met }) => !met)
    .map(({ id, text, evidence }) => `- ${id}: ${text}\n  ${evidence}`);
  return [
    `Verdict: ${review.verdict}. ${review.summary}`,
    unmet.length > 0 && `Criteria that are not met:\n${unmet.join("\n")}`,
    review.findings.length > 0 && `Findings:\n${listFindings(review)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function listFindings({ findings }: Review): string {
  const rows = findings.map(({ severity, title, file, line, detail }, index) => {
    const place = file ? `, in ${file}${line ? `:${line}` : ""}` : "";
    return `${index + 1}. "${title}" (${severity}${place})\n${detail}`.trimEnd().replaceAll("\n", "\n   ");
  });
  return rows.join("\n");
}

/** A reviewer cannot approve over its own unmet criterion or serious finding, old or new. */
export function checkReview(
  { earlier_findings: answers = [], ...given }: GivenReview,
  last?: LastReview,
): CheckedReview {
  const findings = [...given.findings];
  const unmatched = new Set(given.findings);
  const earlier = (last?.review.findings ?? []).map((finding, index): EarlierFinding => {
    const { outcome = "unmentioned", note } = answers.find(({ number }) => number === index + 1) ?? {};
    const again = [...unmatched].find((other) => isSameFinding(finding, other));
    if (again) unmatched.delete(again);
    // Its line may have moved since.
    else if (outcome === "open") findings.push({ ...finding, line: undefined });
    const { title } = finding;
    return again && outcome !== "open" ? { title, outcome: "open" } : { title, outcome, note };
  });
  const blocked = given.criteria.some(({ met }) => !met) || findings.some(({ severity }) => severity !== "minor");
  const review: Review = {
    ...given,
    findings,
    verdict: blocked ? "rejected" : given.verdict,
    earlier: earlier.length > 0 ? { commit: last?.commit, findings: earlier } : undefined,
  };
  const isRejectedAgain = review.verdict === "rejected" && last?.review.verdict === "rejected";
  const repeated = isRejectedAgain && summarizeReasons(last.review) === summarizeReasons(review);
  // What is stored has no undefined fields.
  return JSON.parse(JSON.stringify({ ...review, repeated }));
}

/** Lines move and details are reworded between rounds, so findings are compared by file and title alone. */
function identify({ file, title }: ReviewFinding): string {
  const words = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ");
  return `${file?.replace(/^\.\//, "")} ${words.trim()}`;
}

function isSameFinding(a: ReviewFinding, b: ReviewFinding): boolean {
  return (
    identify({ ...a, file: b.file ? a.file : undefined }) === identify({ ...b, file: a.file ? b.file : undefined })
  );
}

function summarizeReasons({ criteria, findings }: Review): string {
  const serious = findings.filter(({ severity }) => severity !== "minor").map(identify);
  return [...criteria.filter(({ met }) => !met).map(({ id }) => id), ...serious].sort().join("\n");
}
