import { createHash } from "node:crypto";
import { advance } from "../../src/engine/advance.js";
import { RUN_EVENT } from "../../src/engine/event-schema.js";
import { FORMAT, type RunEvent } from "../../src/engine/events.js";
import { completed, failed, type Performer } from "../../src/engine/performer.js";
import { Run } from "../../src/engine/run.js";
import { awaited, hasEnded } from "../../src/engine/state.js";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { FileJournal, openRun } from "../../src/runtime/journal/journal.js";
import { runGate } from "../../src/steps/gate/run.js";
import { compileBundle } from "../../src/workflow/compile.js";
import { encode, fromPlain, mapping } from "../../src/workflow/value.js";
import { CALLEES } from "./random-workflow.js";

class Death extends Error {}

/** A run whose journal is in memory, whose gates are all approved, and whose shell steps only digest their script. */
export class World {
  run: Run;
  readonly concurrent: boolean;
  /** The paths of the shell steps that were performed, and of those among them that had already finished. */
  readonly performed: string[] = [];
  readonly redone: string[] = [];
  /** By path: the script that each was last given. */
  readonly scripts: Record<string, string> = {};
  private readonly stored = new Map<string, string>();
  readonly bundle;
  private beforeAppend = (_name: string, _text: string) => {};

  constructor(steps, { callees: bodies = CALLEES as object, board = {} } = {}) {
    const source = (id, body) => {
      const document = encode(fromPlain({ workflow: { id, name: id }, ...body }));
      return { id, name: id, dir: ".", document };
    };
    const callees = Object.entries(bodies).map(([id, body]) => source(id, body));
    const workflow = { root: source("root", { steps, board }), callees, customSteps: {} };
    this.bundle = compileBundle(workflow, STEP_TYPES);
    this.concurrent = JSON.stringify(steps).includes('"max_concurrency":2');
    const empty = { inputs: {}, typed: [], untrusted: [], roots: {}, config: {} };
    this.run = Run.start(this.journal(), { type: "started", format: FORMAT, runId: "r", workflow, ...empty });
  }

  reopen() {
    this.run = openRun(this.journal()) as Run;
    return this.run;
  }

  async finish(signal = new AbortController().signal) {
    while (!hasEnded(this.run.state) && !signal.aborted) {
      const gate = awaited(this.run.state);
      if (gate)
        this.run.record({ type: "decided", path: gate.path, decision: { choice: "approve", by: [], via: "person" } });
      else if (this.run.state.stop) throw new Error(JSON.stringify(this.run.state.stop));
      await this.advance(signal);
    }
    return this;
  }

  /** Works until the next gate, failure or end. */
  async advance(signal = new AbortController().signal) {
    await advance(this.run, this.bundle, this.performer, signal);
    return this;
  }

  async dieAfter(events: number, torn: boolean) {
    let left = events;
    await this.disturbed(undefined, (name, text) => {
      if (left-- > 0) return;
      if (torn && left === -1) this.stored.set(name, (this.stored.get(name) ?? "") + text.slice(0, text.length / 2));
      throw new Death();
    });
  }

  async interruptAfter(events: number) {
    const controller = new AbortController();
    let left = events;
    await this.disturbed(controller.signal, () => left-- > 0 || controller.abort());
  }

  results() {
    return Object.fromEntries(
      [...this.run.state.visits].map(([path, { label, result }]) => [path, { label, ...result }]),
    );
  }

  private async disturbed(signal, beforeAppend) {
    this.beforeAppend = beforeAppend;
    await this.finish(signal).catch((error) => {
      if (!(error instanceof Death)) throw error;
    });
    this.beforeAppend = () => {};
    this.reopen();
  }

  private journal() {
    const files = {
      read: (name) => this.stored.get(name),
      write: (name, text) => void this.stored.set(name, text),
      append: (name, text) => {
        this.beforeAppend(name, text);
        this.stored.set(name, (this.stored.get(name) ?? "") + text);
      },
    };
    return new FileJournal<RunEvent>(files, "run", () => new Date(0), RUN_EVENT);
  }

  private readonly performer: Performer = {
    folderOf: () => "/",
    merge: async () => true,
    perform: async (step: any, context) => {
      if (step.type === "gate") return runGate(step, context, { versions: {} } as never);
      const { path, result } = context.visit;
      const script = step.run.bind(context.scope);
      if (script === "fail") return this.fail(context);
      this.performed.push(path);
      if (result) this.redone.push(path);
      this.scripts[path] = script;
      if (script === "commit") context.run.record({ type: "worked", path, work: { changed: [path], commit: path } });
      const digest = createHash("sha256")
        .update(path + script)
        .digest();
      for (let turns = digest[1] % 4; turns > 0; turns--) await null;
      const text = script.includes("large") ? "x".repeat(5000) : digest.toString("hex", 0, 4);
      return completed(mapping({ n: BigInt(digest[0] % 4), text }));
    },
  };

  private fail({ visit }) {
    if (visit.result?.tolerated) this.redone.push(visit.path);
    return failed({ code: "test.failed", message: "It failed.", next: "" });
  }
}
