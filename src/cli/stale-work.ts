import { waitingGateOf } from "../engine/gates/resolve.js";
import type { Run } from "../engine/run.js";
import { MAX_ROUNDS, RESTLESS } from "../engine/staleness/restless.js";
import { hasVersions, type RunState, statusOf } from "../engine/state.js";
import type { LocalHost } from "./host.js";
import type { Say } from "./terminal.js";

/** Files can change between commands and while steps work, so they are looked at before the steps and after them. */
export async function advanceUntilSettled(run: Run, host: LocalHost, advance: () => Promise<unknown>): Promise<void> {
  await host.reopenStale(run);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    await advance();
    if (!["waiting", "completed"].includes(statusOf(run.state))) return;
    await host.reopenStale(run);
    if (run.state.stop) return;
  }
  run.record({ type: "stopped", status: "paused", problem: RESTLESS });
}

/** Says what passing the waiting gate would have revised, and how to spare that. */
export async function warnOfOutdatedWork(state: RunState, { versions }: LocalHost, out: Say): Promise<void> {
  const gate = waitingGateOf(state);
  if (!gate?.request.shown || !hasVersions(state)) return;
  const { findOutdated } = await import("../engine/staleness/outdated.js");
  const outdated = await findOutdated(state, versions.changedSince);
  if (!outdated?.gates.includes(gate)) return;
  const { listOutdatedSteps } = await import("../github/render/outdated.js");
  const steps = listOutdatedSteps(outdated).join(", ");
  out(`\nWork was done before ${outdated.changed.join(", ")} changed. Approving has it revised: ${steps}.`);
  out("If it still holds, as after a typo, add --keep to your decision.");
}
