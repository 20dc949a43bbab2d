import type { Report, Review, StepResult } from "../engine/events.js";
import { failedChecks } from "../engine/gates/verdicts.js";
import type { Run } from "../engine/run.js";
import { isStepVisit, type LaterEvent, type RunState } from "../engine/state.js";
import { fullLabel } from "../engine/step-keys.js";
import { listWithheldLines } from "../steps/withheld.js";
import { indent, type Say } from "./terminal.js";

/** Shows each step as it begins, unless `quiet`, and whatever a person should know when it ends. */
export function showProgress(run: Run, out: Say, quiet: boolean): void {
  run.onEvent((event) => {
    if (event.type === "worked") for (const line of listWithheldLines(event.work.withheld ?? [])) out(indent(line));
    const change = describeChange(event);
    if (change) out(change);
    if (event.type !== "entered" && event.type !== "finished") return;
    const visit = run.state.visits.get(event.path);
    if (!visit || !isStepVisit(visit)) return;
    if (event.type === "finished" && event.result.status === "skipped" && !quiet) out(indent("Skipped."));
    if (event.type === "finished") for (const remark of remarksOn(event.result, run.state)) out(indent(remark));
    else if (!quiet && visit.stepType !== "return" && !visit.decision)
      out(`  ▸ [${fullLabel(visit)}] ${visit.name ?? visit.stepType} …`);
  });
}

const MAX_NAMED_FILES = 5;

function describeChange(event: LaterEvent): string | undefined {
  const name = (files: readonly string[]): string =>
    `${files.slice(0, MAX_NAMED_FILES).join(", ")}${files.length > MAX_NAMED_FILES ? " and more" : ""}`;
  if (event.type === "outdated")
    return `${name(event.changed)} changed, so the work from "${event.path}" on is revised.`;
  if (event.type === "rewound" && event.feedback?.text) return `Sent to "${event.path}", which now runs again.`;
  if (event.type === "reopened" && event.changed.length > 0)
    return `${name(event.changed)} changed, so the result of "${event.path}" no longer holds.`;
  const unseen = event.type === "asked" && event.request.kind === "gate" && event.request.shown?.changed;
  return unseen
    ? `${name(unseen)} changed after the gate was shown, so it is not passed. Look again, then decide.`
    : undefined;
}

export function remarksOn(result: StepResult, state?: RunState): string[] {
  const { tolerated, problem, notes = [], startedFresh, unchecked, report, account } = result;
  return [
    ...(tolerated ? [`Failed, and the run goes on: ${problem?.message}`] : []),
    ...(startedFresh ? ["Started fresh from a summary, as its earlier session was not stored."] : []),
    ...notes,
    ...(unchecked ? ["Unchecked: the step declares no result for Towpath to check."] : []),
    ...(account?.text ? [account.text] : []),
    ...(report ? [describeReport(report, state)] : []),
  ];
}

function describeReport(report: Report, state: RunState | undefined): string {
  if (report.kind === "review") return describeReview(report.review, state ? failedChecks(state).length > 0 : false);
  return report.kind === "pull-request" ? `${report.title}\n\n${report.body}` : report.text;
}

function describeReview({ verdict, summary, criteria, findings, earlier }: Review, hasFailedCheck: boolean): string {
  return [
    `Review: ${verdict === "approved" && hasFailedCheck ? "checks failed; no other objection" : verdict}. ${summary}`,
    ...criteria.map(({ id, text, met, evidence }) => `${met ? "✓" : "✗"} ${id} ${text}\n${indent(evidence)}`),
    ...findings.map(({ severity, title, detail, file, line }) => {
      const where = file ? ` (${file}${line ? `:${line}` : ""})` : "";
      return `${severity}: ${title}${where}\n${indent(detail)}`;
    }),
    ...(earlier?.findings ?? []).map(
      ({ title, outcome, note }) =>
        `Earlier finding, ${outcome === "unmentioned" ? "not reported again" : outcome}: ${title}${note ? `\n${indent(note)}` : ""}`,
    ),
  ].join("\n");
}
