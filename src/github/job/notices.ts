import { isWaitingForCi } from "../../engine/ci-wait.js";
import type { Run } from "../../engine/run.js";
import type { StepKey } from "../../engine/step-keys.js";
import { digest } from "../../steps/checks/compare.js";
import { oldFailuresComment } from "../render/findings.js";
import { stopComment } from "../render/notices.js";
import { reportComment } from "../render/report.js";
import type { RunView } from "../render/view.js";
import { withheldComment } from "../render/withheld.js";
import { viewOf } from "../thread/current-run.js";
import type { ThreadReader } from "../thread/reader.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";

/** The job is handing over, to a successor, to the queue or to a person's `/pause`. Nobody needs to be told. */
export const YIELD = { code: "run.yield", message: "The job made way.", next: "The run carries on by itself." };

/** Turns the run's events into comments and notes as they happen, so that each is saved in the same commit as its cause. */
export function enqueueNotices(store: ThreadStore, reader: Pick<ThreadReader, "site">, run: Run): void {
  const { runId } = run.state.start;
  const reportsOf = (step: StepKey): { key: string }[] =>
    effectsAbout(store.thread, "report").filter((report) => report.runId === runId && report.step === step);
  const outdateLast = (step: StepKey): void => {
    const key = reportsOf(step).at(-1)?.key;
    if (key) store.enqueue(`outdate-${key}`, { kind: "outdate", key });
  };
  run.onEvent((event) => {
    const view = (): RunView => viewOf(store, reader.site);
    const key = `${runId}-${run.state.length}`;
    // Entering and finishing quick steps can wait for the next push. What people or agents did cannot.
    if (!["entered", "finished", "worked", "spent"].includes(event.type)) store.requireSave();
    // A runner that dies in a long call takes less than a dollar of its cost with it.
    const { cost } = run.state.usage;
    if (event.type === "spent" && event.ongoing && Math.floor(cost) > Math.floor(cost - event.usage.cost))
      store.requireSave();
    if (
      event.type === "stopped" &&
      "problem" in event &&
      event.problem.code !== YIELD.code &&
      !isWaitingForCi(run.state)
    ) {
      store.enqueue(`stop-${key}`, { kind: "comment", body: stopComment(view(), event) }, { kind: "stop" });
    }
    const check = event.type === "finished" ? run.state.visits.get(event.path) : undefined;
    const findings = check?.result?.findings;
    // The same failures are reported once in a run, however many rounds meet them.
    if (check && findings?.old.length)
      store.enqueue(`old-${runId}-${digest(String(findings.old.toSorted()))}`, {
        kind: "note",
        body: oldFailuresComment(view(), check, findings),
      });
    const withheld = event.type === "worked" && event.work.withheld && withheldComment(view(), event.work.withheld);
    if (withheld) store.enqueue(`withheld-${key}`, { kind: "note", body: withheld });
    const visit =
      event.type === "finished" && event.result.status === "completed" ? run.state.visits.get(event.path) : undefined;
    const report = visit?.result?.reused ? undefined : visit?.result?.report;
    if (report?.kind === "pull-request") store.enqueue(`describe-${key}`, { ...report, kind: "describe" });
    // A review that is skipped this time leaves its last report behind, about an older commit.
    const skipped = event.type === "finished" && event.result.status === "skipped" && run.state.visits.get(event.path);
    if (skipped && run.state.lastResults.get(skipped.key)?.result.report?.kind === "review") outdateLast(skipped.key);
    if (event.type === "acted") for (const step of event.forget ?? []) outdateLast(step);
    if (visit && (report?.kind === "review" || (report?.kind === "text" && report.text.trim() !== ""))) {
      const file = `runs/${runId}/reports/${run.state.length}.md`;
      const step = visit.key;
      const { body, whole } = reportComment(view(), visit, report, {
        round: reportsOf(step).length + 1,
        file,
      });
      if (whole) store.files.write(file, whole);
      const reportKey = `report-${runId}-${encodeURIComponent(step)}/${run.state.length}`;
      if (report.kind === "text") return store.enqueue(reportKey, { kind: "note", body, folded: report.brief });
      outdateLast(step);
      store.enqueue(reportKey, { kind: "comment", body }, { kind: "report", runId, step });
    }
  });
}
