import type { RunCommand } from "../../engine/commands.js";
import { waitingGateOf } from "../../engine/gates/resolve.js";
import { judgements } from "../../engine/gates/verdicts.js";
import { type RunState, statusOf, type Visit } from "../../engine/state.js";
import { deferredReply } from "../render/revisions.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isAbandoned } from "../thread/run-standing.js";
import { planFor } from "./carry-out.js";
import { type Decider, type InputResponse, refuseNow } from "./input.js";

type Revision = Extract<RunCommand, { kind: "decide" }>;

/** The gates that were put to people and that the run has gone past, oldest first. */
export function listPassedGates(state: RunState): Visit[] {
  if (isAbandoned(state)) return [];
  return judgements(state).filter(({ request, decision }) => request?.kind === "gate" && decision);
}

/** Undefined when a gate of that id is waiting, as in a later round of a loop. */
export function findPassedGate(state: RunState, id: string | undefined): Visit | undefined {
  if (waitingGateOf(state)?.stepId === id) return undefined;
  return listPassedGates(state).findLast(({ stepId }) => stepId === id);
}

/** A gate that is to be asked again once the run carries on, as after a pause. */
export function findReopenedGate(state: RunState, id: string | undefined): Visit | undefined {
  if (waitingGateOf(state)) return undefined;
  return [...state.visits.values()].findLast(({ stepId, stale, decision }) => stepId === id && stale && !decision);
}

/** Whether a request for changes has nowhere to go just now. */
export function mustDefer(decider: Decider, { run: { state } }: CurrentRun, command: Revision): boolean {
  const { store, job, input } = decider;
  if (waitingGateOf(state)) return false;
  const status = statusOf(state);
  if ((status === "failed" && job?.isWorking) || (status === "completed" && store.thread.pullClosed)) return true;
  const isRefused = "refused" in planFor(decider, command, input.by);
  // Going back would throw away the step that is working, or end a pause that somebody asked for.
  return command.passedGate ? !isRefused && (status === "running" || status === "paused") : isRefused;
}

/** Defers a request for changes to the next gate. */
export function deferRevision(decider: Decider, current: CurrentRun, command: Revision, named?: string): InputResponse {
  const { state } = current.run;
  const { store, reader, input } = decider;
  const { text, fresh, passedGate } = command;
  if (!store.active) return refuseNow(decider);
  const furthest = [...state.visits.values()].reduce((most, { order }) => Math.max(most, order), 0);
  const gate = (passedGate ?? findReopenedGate(state, named))?.stepId;
  store.record({
    type: "kept",
    kept: { key: input.key, by: input.by, on: input.on, text, fresh, after: furthest, gate },
  });
  return { reaction: "eyes", reply: deferredReply(reader.site, state, input.by, passedGate) };
}
