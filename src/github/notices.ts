import type { Run } from "../engine/run.js";
import { stopComment, withheldComment } from "../render/notices.js";
import { reportComment } from "../render/report.js";
import type { Current, Desk } from "./desk.js";

/** The job is handing over, to a successor or to a person's `/pause`. Nobody needs to be told. */
export const YIELD = { code: "run.yield", message: "The job made way.", next: "The run carries on by itself." };

/** Turns the run's events into comments as they happen, so that each is saved in the same commit as its cause. */
export function oweNotices(desk: Desk, run: Run): void {
  const { ledger } = desk;
  run.onEvent((event) => {
    const view = (): ReturnType<Desk["view"]> => desk.view(desk.current as Current);
    const key = `${run.state.start.runId}-${run.state.length}`;
    // Entering and finishing quick steps can wait for the next push. What people or agents did cannot.
    if (!["entered", "finished", "worked", "spent"].includes(event.type)) ledger.urgent = true;
    if (event.type === "stopped" && "problem" in event && event.problem.code !== YIELD.code) {
      ledger.owe(`stop-${key}`, { kind: "comment", body: stopComment(view(), event) });
    }
    if (event.type === "worked" && event.work.withheld) {
      ledger.owe(`withheld-${key}`, { kind: "comment", body: withheldComment(event.work.withheld) });
    }
    const visit =
      event.type === "finished" && event.result.status === "completed" ? run.state.visits.get(event.path) : undefined;
    if (visit?.result?.report) {
      const series = `report-${run.state.start.runId}-${encodeURIComponent(visit.stepId)}/`;
      const earlier = [...ledger.thread.delivered.keys(), ...ledger.thread.outbox.keys()].filter((known) =>
        known.startsWith(series),
      );
      const file = `runs/${run.state.start.runId}/reports/${run.state.length}.md`;
      const { body, whole } = reportComment(view(), visit, visit.result.report, { round: earlier.length + 1, file });
      if (whole) ledger.files.write(file, whole);
      ledger.owe(series + run.state.length, { kind: "comment", body });
      const last = visit.result.report.kind === "review" ? earlier.at(-1) : undefined;
      if (last) ledger.owe(`outdate-${last}`, { kind: "outdate", key: last });
    }
  });
}
