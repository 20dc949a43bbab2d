import { setMaxListeners } from "node:events";
import { type Config, DEFAULT_CONFIG } from "../config/config.js";
import { advance } from "../engine/advance.js";
import type { Performer } from "../engine/performer.js";
import type { Run } from "../engine/run.js";
import { awaited, type LaterEvent, type RunState, type Visit } from "../engine/state.js";
import { createPerformer } from "../steps/performer.js";
import type { Bundle } from "../workflow/model.js";
import { decodeMapping, isMapping } from "../workflow/value.js";
import { canAsk } from "./ask.js";
import type { CliContext } from "./context.js";
import { activeFeature, isBuiltIn } from "./feature.js";
import { localHost } from "./host.js";
import type { LocalRun } from "./local-runs/run.js";
import { Summary } from "./local-runs/summary.js";
import { Views } from "./local-runs/views.js";
import { reportOutcome } from "./outcome.js";
import { showProgress } from "./progress.js";
import { describeAnswers } from "./show-request.js";
import { advanceUntilSettled, warnOfOutdatedWork } from "./stale-work.js";
import { say, tell } from "./terminal.js";

export interface Drive {
  cli: CliContext;
  local: LocalRun;
  run: Run;
  bundle: Bundle;
  /** What this command adds to the run before it goes on. */
  events: readonly LaterEvent[];
  /** Why the command was refused, when that may be out of date because the files have changed. */
  refusal?: Error;
  json?: boolean;
}

const PAUSING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Works on a held run until it stops, asking the person at the terminal on the way. Returns the exit code. */
export async function drive({ cli, local, run, bundle, events, refusal, json }: Drive): Promise<number> {
  const { state } = run;
  const { signal, release } = pauseOnSignals();
  const out = json ? tell : say;
  const ownFeature = isBuiltIn(bundle.root) ? storedFeature(state) : undefined;
  const config = events.find((event) => event.type === "resumed")?.config ?? state.config;
  const host = localHost({
    cli,
    storage: local.storage,
    // A run that an older version began lacks the newer keys.
    config: { ...DEFAULT_CONFIG, ...(config as Partial<Config>) },
    env: ownFeature ? { SPECIFY_FEATURE_DIRECTORY: ownFeature } : {},
    out,
    signal,
  });
  const performer: Performer = {
    ...createPerformer(host),
    contextValue: (name) => (name === "feature_dir" ? (ownFeature ?? activeFeature(cli)) : undefined),
  };
  const summary = new Summary(state);
  new Views(local.folder, summary, performer.folderOf(bundle.root)).follow(run);
  showProgress(run, out, json === true && !canAsk());
  try {
    if (refusal) {
      await host.reopenStale(run);
      if (state.stop) throw refusal;
      out("The files have changed since the check failed, so it runs again. Nothing was decided.");
    }
    for (const event of events) {
      if (event.type === "answered") out(describeAnswers(state.visits.get(event.path) as Visit, event.answers));
      run.record(event);
    }
    for (;;) {
      if (!state.stop) await advanceUntilSettled(run, host, () => advance(run, bundle, performer, signal));
      await warnOfOutdatedWork(state, host, out);
      if (!canAsk() || !awaited(state)) break;
      const replies = await (await import("./prompts.js")).promptFor(state, bundle.root, cli, signal);
      for (const reply of replies) run.record(reply);
      if (replies.length === 0 || state.stop) break;
    }
    if (!state.stop) {
      const message = `The run was interrupted by ${signal.reason}.`;
      const next = "Resuming starts the interrupted step again.";
      run.record({ type: "stopped", status: "paused", problem: { code: "run.interrupted", message, next } });
    }
  } finally {
    await host.close();
    release();
  }
  return reportOutcome(summary, json);
}

function pauseOnSignals(): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  // Each concurrent fan-out item listens.
  setMaxListeners(0, controller.signal);
  const pause = (name: NodeJS.Signals): void => controller.abort(name);
  for (const name of PAUSING_SIGNALS) process.on(name, pause);
  const release = (): void => {
    for (const name of PAUSING_SIGNALS) process.off(name, pause);
  };
  return { signal: controller.signal, release };
}

function storedFeature(state: RunState): string | undefined {
  const context = decodeMapping(state.start.roots).get("context");
  const folder = isMapping(context) ? context.get("feature_dir") : undefined;
  return typeof folder === "string" ? folder : undefined;
}
