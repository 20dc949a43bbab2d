import { allSteps, type Bundle, type GateStep, isAgentStep, isStepOfType, type Step } from "../workflow/model.js";
import type { GateRequest } from "./events.js";
import { workflowOf } from "./gates/position.js";
import { judgements } from "./gates/verdicts.js";
import { enclosingItems, isAside, isWithin, type RunState, statusOf, type Visit } from "./state.js";
import { siblingKey, workflowIdsOf } from "./step-keys.js";
import {
  findCodeAuthor,
  findDocumentAuthor,
  findLastAuthor,
  findLastDecidedGate,
  findLastWriter,
  findRework,
  liftToFanOut,
} from "./writers.js";

/** What a request for changes says about the work that it is for. */
export interface RevisionHints {
  /** The id of a gate. */
  gate?: string;
  /** The files of its inline comments. */
  files?: readonly string[];
}

export interface RevisionTarget {
  /** The visit to go back to. */
  step: Visit;
  /** The gate whose approver rules apply. The run need not have reached it. */
  gate?: { id: string; approvers: GateRequest["approvers"]; workflowIds: readonly string[] };
}

/** Whether the run is about to begin a step, so that going back now throws nothing away. */
export function isBetweenSteps(state: RunState): boolean {
  const { latest } = state;
  if (!latest || state.visits.get(latest.path) !== latest || latest.stepType === "gate") return false;
  if (isAside(latest) || enclosingItems(state, latest.path).length > 0) return false;
  return latest.result ? latest.result.status === "failed" : !latest.work && !latest.exchanges;
}

/** Where a request for changes goes. Undefined while the run has yet to reach the step that it is for. */
export function findRevisionTarget(bundle: Bundle, state: RunState, hints: RevisionHints): RevisionTarget | undefined {
  const { gate: named, files = [] } = hints;
  const passed = judgements(state).findLast(({ stepId, decision }) => stepId === named && decision);
  const rework = findRework(state, passed);
  if (passed && rework) return { step: rework, gate: describeGate(state, passed) };

  const author = named === undefined ? findAuthor(state, files) : undefined;
  const visits = [...state.visits.values()];
  const written = visits.findLast(({ key, result }) => key === author && !isSkipped(result));
  const writer = written ? liftToFanOut(state, written) : findLastWriter(state, findBegunWriter(bundle, state));
  const target = writer && findTargetFor(bundle, state, writer);
  if (written || statusOf(state) === "completed") return target;
  if (named !== undefined) {
    const wasSkipped = isSkipped(visits.findLast(({ stepId }) => stepId === named)?.result);
    return wasSkipped || target?.gate?.id === named ? target : undefined;
  }
  if (author !== undefined) return undefined;
  // The request is about code that the run has gone back over, or that no step has written yet.
  const coder = findCodeAuthor(state);
  const isBeforeCode = coder === undefined ? files.length > 0 : !visits.some(({ key }) => key === coder);
  return isBeforeCode ? undefined : target;
}

/** The step that a request will go to once the step that is working has finished, where that is known already. */
export function findExpectedStep(bundle: Bundle, state: RunState, hints: RevisionHints): Visit | undefined {
  const { latest, visits } = state;
  const isPassed = judgements(state).some(({ stepId, decision }) => stepId === hints.gate && decision);
  // The run has just gone back, or passed a gate, so the step that works next has no visit yet.
  const isUnsettled = !latest || visits.get(latest.path) !== latest || latest.decision !== undefined;
  if (isUnsettled && !isPassed) return undefined;
  const hasHint = hints.gate !== undefined || findAuthor(state, hints.files ?? []) !== undefined;
  const working = hasHint || state.stop ? undefined : findBegunWriter(bundle, state);
  const target = working
    ? findTargetFor(bundle, state, liftToFanOut(state, working))
    : findRevisionTarget(bundle, state, hints);
  return target?.step;
}

/** The key of the step that wrote the files. A document comes first, since the code follows from it. */
export function findAuthor(state: RunState, files: readonly string[]): string | undefined {
  return files.length === 0 ? undefined : (findDocumentAuthor(state, files) ?? findLastAuthor(state, files));
}

/** The gate after a step has the say over its work, and its `rework` may name a loop around it or a step for changes. */
function findTargetFor(bundle: Bundle, state: RunState, writer: Visit): RevisionTarget | undefined {
  const next = findNextGate(bundle, writer);
  const last = findLastDecidedGate(state);
  if (!next || findRework(state, last) === writer) return { step: writer, gate: last && describeGate(state, last) };
  const { step, beside } = next;
  const gate = { id: step.id, approvers: step.approvers, workflowIds: workflowIdsOf(state, beside) };
  if (step.rework === undefined) return { step: writer, gate };
  const key = siblingKey(beside, step.rework);
  const rework = [...state.visits.values()].findLast((visit) => visit.key === key && visit.stepType !== "round");
  if (rework && isWithin(writer.path, rework.path)) return { step: rework, gate };
  // Only the gate itself knows when its step for changes is ready for a request.
  const shown = judgements(state).findLast(({ key, request }) => key === siblingKey(beside, step.id) && request);
  const asked = shown && shown.order > writer.order ? findRework(state, shown) : undefined;
  if (asked) return { step: asked, gate };
  return statusOf(state) === "completed" ? { step: writer, gate } : undefined;
}

/** The first gate that is written after a visit's step, and the visit in whose workflow it is. */
function findNextGate(bundle: Bundle, from: Visit): { step: GateStep; beside: Visit } | undefined {
  for (let beside: Visit | undefined = from; beside; beside = beside.caller) {
    const { stepId } = beside;
    const steps = listSteps(bundle, beside);
    const step = steps.slice(steps.findIndex(({ id }) => id === stepId) + 1).find((one) => isStepOfType(one, "gate"));
    if (step) return { step, beside };
  }
  return undefined;
}

function findBegunWriter(bundle: Bundle, { latest, visits }: RunState): Visit | undefined {
  if (!latest || visits.get(latest.path) !== latest || isSkipped(latest.result)) return undefined;
  const step = listSteps(bundle, latest).find(({ id }) => id === latest.stepId);
  return step && isAgentStep(step) && !step.readOnly ? latest : undefined;
}

function listSteps(bundle: Bundle, beside: Visit): Step[] {
  return [...allSteps(workflowOf(bundle, beside).steps)];
}

function describeGate(state: RunState, gate: Visit): RevisionTarget["gate"] {
  const { approvers } = gate.request as GateRequest;
  return { id: gate.stepId, approvers, workflowIds: workflowIdsOf(state, gate) };
}

function isSkipped(result: Visit["result"]): boolean {
  return result?.status === "skipped";
}
