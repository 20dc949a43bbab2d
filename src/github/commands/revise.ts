import type { RunCommand } from "../../engine/commands.js";
import { type WaitingGate, waitingGateOf } from "../../engine/gates/resolve.js";
import { judgements } from "../../engine/gates/verdicts.js";
import {
  findAuthor,
  findExpectedStep,
  findRevisionTarget,
  type RevisionHints,
  type RevisionTarget,
} from "../../engine/revision-target.js";
import { namedCoversOf } from "../../engine/staleness/documents.js";
import { currentVisit, type RunState, statusOf, type Visit } from "../../engine/state.js";
import { matcher } from "../../globs.js";
import { isAgentType } from "../../workflow/model.js";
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

/** Whether a request is about the waiting gate's own work. */
export function isForWaitingGate({ run: { state } }: CurrentRun, waiting: WaitingGate, hints: RevisionHints): boolean {
  const { gate, files = [] } = hints;
  if (gate !== undefined) return gate === waiting.stepId;
  const covers = namedCoversOf(waiting);
  // At a gate on the code, a comment on a document most often says that the code does not follow it.
  return !covers || files.some(matcher(covers)) || findAuthor(state, files) === undefined;
}

/** Where a request for changes goes now. Without a target, the engine finds the step from the gate or the failure. */
export function routeRevision(
  decider: Decider,
  current: CurrentRun,
  command: Revision,
  hints: RevisionHints,
): { target?: RevisionTarget } | "later" {
  const { store, job, input } = decider;
  const { state } = current.run;
  const findTarget = (): RevisionTarget | undefined => findRevisionTarget(current.bundle, state, hints);
  const waiting = waitingGateOf(state);
  if (waiting) {
    if (command.passedGate || input.kind !== "review" || isForWaitingGate(current, waiting, hints)) return {};
    const target = findTarget();
    return target ? { target } : "later";
  }
  const status = statusOf(state);
  if ((status === "failed" && job?.isWorking) || (status === "completed" && store.thread.pullClosed)) return "later";
  if (command.passedGate) {
    const isRefused = "refused" in planFor(decider, command, input.by);
    // Going back would throw away the step that is working, or end a pause that somebody asked for.
    return !isRefused && (status === "running" || status === "paused") ? "later" : {};
  }
  if (status !== "failed" && status !== "completed") return "later";
  const hasAgentFailed = status === "failed" && isAgentType(currentVisit(state)?.stepType ?? "");
  const target = hasAgentFailed && findAuthor(state, hints.files ?? []) === undefined ? undefined : findTarget();
  return target || hasAgentFailed || status === "completed" ? { target } : "later";
}

/** Keeps a request for changes until the run is between two steps, and has reached the one that it is for. */
export function deferRevision(
  decider: Decider,
  current: CurrentRun,
  { text, fresh }: Revision,
  hints: RevisionHints,
): InputResponse {
  const { state } = current.run;
  const { store, reader, input } = decider;
  if (!store.active) return refuseNow(decider);
  const after = [...state.visits.values()].reduce((most, { order }) => Math.max(most, order), 0);
  const { gate } = hints;
  const files = hints.files?.length ? [...new Set(hints.files)] : undefined;
  store.record({ type: "kept", kept: { key: input.key, by: input.by, on: input.on, text, fresh, after, gate, files } });
  const step = findExpectedStep(current.bundle, state, hints);
  return { reaction: "eyes", reply: deferredReply(reader.site, state, input.by, step) };
}
