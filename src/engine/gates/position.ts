import { findStepThroughCalls } from "../../workflow/calls.js";
import { allSteps, type Bundle, isStepOfType, type Step, type Workflow } from "../../workflow/model.js";
import { decodeMapping } from "../../workflow/value.js";
import type { Visit } from "../state.js";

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
