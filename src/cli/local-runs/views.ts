import { appendFileSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Stamped, StepResult } from "../../engine/events.js";
import type { Run } from "../../engine/run.js";
import { isStepVisit, type LaterEvent, resultTypeOf, type Visit } from "../../engine/state.js";
import { recordOf } from "../../engine/step-table.js";
import { inFolder, readIfPresent, replaceFile } from "../../runtime/journal/folder-files.js";
import { shelvedAt } from "../../runtime/journal/journal.js";
import { stringifyJson } from "../../workflow/json.js";
import { mapping } from "../../workflow/value.js";
import { JOURNAL_FOLDER } from "./run.js";
import { StateFile } from "./state-file.js";
import { listedIds, type Summary, stepStatus } from "./summary.js";

/** How much of the journal's large outputs `state.json` repeats. Past that, it names their files. */
const REPEATED_BYTES = 256 * 1024;

/** Spec Kit's files in a run's folder. They follow the journal and are never read back. */
export class Views {
  private readonly stateFile: StateFile;
  private repeated = 0;
  /** What is not written yet. */
  private readonly changed = new Map<string, Visit>();
  private lines = "";
  private outdated = false;
  private soon?: NodeJS.Immediate;

  constructor(
    private readonly folder: string,
    private readonly summary: Summary,
    private readonly workflowDir: string,
  ) {
    this.stateFile = new StateFile(join(folder, "state.json"));
    // A full disk may have left a line without its end.
    const log = readIfPresent(join(folder, "log.jsonl")) ?? "";
    if (!log.endsWith("\n") && log !== "")
      replaceFile(join(folder, "log.jsonl"), log.slice(0, log.lastIndexOf("\n") + 1));
  }

  follow(run: Run): void {
    run.onEvent((event) => {
      this.note(event);
      // The next step usually begins at once, and one write then serves both events.
      if (event.type === "finished") this.soon ??= setImmediate(() => this.flush());
      else this.flush();
    });
  }

  private note(event: Stamped<LaterEvent>): void {
    for (const entry of this.logEntries(event)) this.lines += `${JSON.stringify({ ...entry, timestamp: event.at })}\n`;
    const visit = (event.type === "finished" || event.type === "asked") && this.summary.state.visits.get(event.path);
    if (visit && isStepVisit(visit))
      for (const key of listedIds(this.summary.state, visit)) this.changed.set(key, visit);
    this.outdated ||= ["resumed", "rewound", "reopened", "outdated"].includes(event.type);
  }

  private flush(): void {
    clearImmediate(this.soon);
    if (this.lines !== "") inFolder(join(this.folder, "log.jsonl"), (path) => appendFileSync(path, this.lines));
    const untidy = this.summary.state.stop && this.stateFile.hasGaps;
    if (this.outdated || untidy || !this.stateFile.isIntact()) this.rewrite();
    else this.stateFile.update(this.results(this.changed), this.fields());
    this.changed.clear();
    this.lines = "";
    this.outdated = false;
    this.soon = undefined;
  }

  private rewrite(): void {
    const { state, document } = this.summary;
    this.repeated = 0;
    const latest = new Map<string, Visit>();
    for (const visit of state.visits.values()) {
      if (isStepVisit(visit) && stepStatus(visit)) for (const key of listedIds(state, visit)) latest.set(key, visit);
    }
    this.stateFile.rewrite(this.results(latest), this.fields());
    replaceFile(join(this.folder, "inputs.json"), `${stringifyJson(mapping({ inputs: state.inputs }), 2)}\n`);
    const workflow = join(this.folder, "workflow.yml");
    // JSON is YAML, and writing it takes no YAML library.
    if (!existsSync(workflow)) replaceFile(workflow, `${stringifyJson(document, 2)}\n`);
  }

  private fields(): object {
    const { state, workflowId } = this.summary;
    return {
      run_id: state.start.runId,
      workflow_id: workflowId,
      error: null,
      ...this.summary.position(),
      workflow_dir: this.workflowDir,
      created_at: state.start.at,
      updated_at: state.updatedAt,
    };
  }

  private results(visits: Map<string, Visit>): [string, string][] {
    return [...visits].map(([key, visit]) => [key, this.record(visit)]);
  }

  private record(visit: Visit): string {
    const { path, result, request } = visit;
    const type = resultTypeOf(visit);
    if (!result) {
      const gate = request?.kind === "gate" && request;
      const output = gate
        ? {
            message: gate.message,
            options: gate.options,
            on_reject: gate.onReject,
            show_file: gate.showFile ?? null,
            choice: null,
          }
        : {};
      return JSON.stringify({ type, output, status: "paused", error: null });
    }
    const file = this.fileInsteadOf(result);
    if (file === undefined) return stringifyJson(recordOf({ path, type, result }));
    return JSON.stringify({
      type,
      output_file: file,
      status: stepStatus(visit),
      error: result.problem?.message ?? null,
    });
  }

  private fileInsteadOf(result: StepResult): string | undefined {
    const part = shelvedAt(result, "output");
    if (part === undefined) return undefined;
    const file = `${JOURNAL_FOLDER}/${part}`;
    if (this.repeated <= REPEATED_BYTES) this.repeated += statSync(join(this.folder, file)).size;
    return this.repeated > REPEATED_BYTES ? file : undefined;
  }

  private logEntries(event: Stamped<LaterEvent>): object[] {
    if (event.type === "stopped") {
      const interrupted = event.status === "paused" && event.problem.code === "run.interrupted";
      const { status } = this.summary.position();
      return [interrupted ? { event: "workflow_interrupted" } : { event: "workflow_finished", status }];
    }
    if (event.type !== "entered" && event.type !== "finished" && event.type !== "asked") return [];
    const visit = this.summary.state.visits.get(event.path);
    if (!visit || !isStepVisit(visit) || (event.type === "entered" && visit.stepType === "return")) return [];
    const step_id = visit.label;
    if (event.type === "entered") return [{ event: "step_started", step_id, type: visit.stepType }];
    const ended = { event: "step_completed", step_id, status: stepStatus(visit) };
    const { status, tolerated, problem } = visit.result ?? {};
    if (status === "aborted") return [ended, { event: "workflow_aborted", step_id }];
    if (status !== "failed") return [ended];
    return [ended, { event: tolerated ? "step_continue_on_error" : "step_failed", step_id, error: problem?.message }];
  }
}
