import type { Review, StepResult } from "../../engine/events.js";

export type CheckedReview = Review & {
  /** It rejects the work for the very reasons that the last review did. */
  repeated: boolean;
};

/** A reviewer cannot approve over its own unmet criterion or serious finding. */
export function checkReview(review: Review, last: StepResult | undefined): CheckedReview {
  const blocked = review.criteria.some(({ met }) => !met) || review.findings.some((f) => f.severity !== "minor");
  const verdict = blocked ? "rejected" : review.verdict;
  const earlier = last?.verdict === "rejected" ? (last.output as { result?: Review }).result : undefined;
  return {
    ...review,
    verdict,
    repeated: verdict === "rejected" && earlier !== undefined && summarizeReasons(earlier) === summarizeReasons(review),
  };
}

/** Lines move and details are reworded between rounds, so findings are compared by file and title alone. */
function summarizeReasons({ criteria, findings }: Review): string {
  const words = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
  const serious = findings
    .filter(({ severity }) => severity !== "minor")
    .map(({ file, title }) => `${file} ${words(title)}`);
  return [...criteria.filter(({ met }) => !met).map(({ id }) => id), ...serious].sort().join("\n");
}
