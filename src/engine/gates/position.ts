import { findStepThroughCalls } from "../../workflow/calls.js";
import {
  allSteps,
  type Bundle,
  isAgentStep,
  isStepOfType,
  isWorkStep,
  type Step,
  type WorkBase,
  type Workflow,
} from "../../workflow/model.js";
import { decodeMapping } from "../../workflow/value.js";
import { isSuperseded, type RunState, type Visit } from "../state.js";
import { isProgramResult } from "./verdicts.js";

/** The workflow whose step this is. */
export function workflowOf({ root, callees }: Bundle, { caller }: Visit): Workflow {
  if (!caller) return root;
  return callees.get(String(decodeMapping(caller.result?.output ?? {}).get("workflow"))) ?? root;
}

/** Whether no other gate is written after this one: in its workflow, in the callers, or in what they go on to call. */
export function isLastGate(bundle: Bundle, gate: Visit): boolean {
  const isGate = (step: Step): boolean => step.type === "gate";
  for (let visit: Visit | undefined = gate; visit; visit = visit.caller) {
    const { stepId } = visit;
    const steps = [...allSteps(workflowOf(bundle, visit).steps)];
    const later = steps.slice(steps.findLastIndex(({ id }) => id === stepId) + 1);
    if (findStepThroughCalls(later, bundle.callees, isGate)) return false;
  }
  return true;
}

/** Whether this is the last step of its workflow, and each call that led here is the last step of its own. */
export function isFinalStep(bundle: Bundle, visit: Visit): boolean {
  const { caller, path } = visit;
  const own = finalPathIn(workflowOf(bundle, visit).steps);
  return caller ? path === `${caller.path}:${own}` && isFinalStep(bundle, caller) : path === own;
}

function finalPathIn(steps: readonly Step[]): string | undefined {
  const last = steps.at(-1);
  return isStepOfType(last, "sub-workflow") ? `${last.id}:${finalPathIn(last.steps)}` : last?.id;
}

/** Programs that would have checked the work, since they declare `covers`, but were skipped. */
export function skippedChecks(bundle: Bundle, state: RunState): Visit[] {
  return [...state.visits.values()].filter((visit) => {
    if (visit.result?.status !== "skipped" || isSuperseded(state, visit.path)) return false;
    return findProgramStep(bundle, visit)?.covers !== undefined;
  });
}

/** Whether a program has checked the work: one that declares `covers`, or runs the project's tests. */
export function hasRunTests(bundle: Bundle, state: RunState): boolean {
  return [...state.visits.values()].some((visit) => {
    if (!visit.result || visit.result.status === "skipped") return false;
    const isCheck = isProgramResult(visit) && visit.result.covers !== undefined;
    return isCheck || findProgramStep(bundle, visit)?.runsTests === true;
  });
}

function findProgramStep(bundle: Bundle, visit: Visit): WorkBase | undefined {
  const step = [...allSteps(workflowOf(bundle, visit).steps)].find(({ id }) => id === visit.stepId);
  return step !== undefined && isWorkStep(step) && !isAgentStep(step) ? step : undefined;
}
