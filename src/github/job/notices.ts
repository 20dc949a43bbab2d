import type { Run } from "../../engine/run.js";
import type { StepKey } from "../../engine/step-keys.js";
import { dueReport } from "../render/due-report.js";
import { stopComment, withheldComment } from "../render/notices.js";
import { reportComment } from "../render/report.js";
import type { Current, Desk } from "../thread/desk.js";

/** The job is handing over, to a successor or to a person's `/pause`. Nobody needs to be told. */
export const YIELD = { code: "run.yield", message: "The job made way.", next: "The run carries on by itself." };

/** Turns the run's events into comments as they happen, so that each is saved in the same commit as its cause. */
export function enqueueNotices(desk: Desk, run: Run): void {
  const { store } = desk;
  const seriesOf = (step: StepKey): string => `report-${run.state.start.runId}-${encodeURIComponent(step)}/`;
  const outdateLast = (step: StepKey): void => {
    const key = store.keysOf(seriesOf(step)).at(-1);
    if (key) store.enqueue(`outdate-${key}`, { kind: "outdate", key });
  };
  run.onEvent((event) => {
    const view = (): ReturnType<Desk["view"]> => desk.view(desk.current as Current);
    const key = `${run.state.start.runId}-${run.state.length}`;
    // Entering and finishing quick steps can wait for the next push. What people or agents did cannot.
    if (!["entered", "finished", "worked", "spent"].includes(event.type)) store.needsSave = true;
    if (event.type === "stopped" && "problem" in event && event.problem.code !== YIELD.code) {
      store.enqueue(`stop-${key}`, { kind: "comment", body: stopComment(view(), event) });
    }
    if (event.type === "worked" && event.work.withheld) {
      store.enqueue(`withheld-${key}`, { kind: "comment", body: withheldComment(event.work.withheld) });
    }
    const visit =
      event.type === "finished" && event.result.status === "completed" ? run.state.visits.get(event.path) : undefined;
    const report = visit?.result?.report;
    if (report?.kind === "pull-request") store.enqueue(`describe-${key}`, { ...report, kind: "describe" });
    // A review that is skipped this time leaves its last report behind, about an older commit.
    const skipped = event.type === "finished" && event.result.status === "skipped" && run.state.visits.get(event.path);
    if (skipped && run.state.lastResults.get(skipped.key)?.result.report?.kind === "review") outdateLast(skipped.key);
    if (event.type === "acted") for (const step of event.forget ?? []) outdateLast(step);
    const due = event.type === "finished" ? dueReport(run.state, event.path) : undefined;
    if (due) {
      const file = `runs/${run.state.start.runId}/reports/${run.state.length}.md`;
      const step = due.visit.key;
      const { body, whole } = reportComment(view(), due.visit, due.report, {
        round: store.keysOf(seriesOf(step)).length + 1,
        file,
      });
      if (whole) store.files.write(file, whole);
      if (due.report.kind === "review") outdateLast(step);
      store.enqueue(seriesOf(step) + run.state.length, { kind: "comment", body });
    }
  });
}
