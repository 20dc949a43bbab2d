import { problemOf } from "../problem.js";
import { childrenOf, isStepOfType, type Step, type Workflow } from "../workflow/model.js";
import type { Template } from "../workflow/scope.js";
import { mapping } from "../workflow/value.js";
import { scopeAtRest } from "./board.js";
import type { StepResult } from "./events.js";
import { hasEnded, isSuperseded, type RunState, type Visit } from "./state.js";

/**
 * The steps that are still to come if all goes well: each is taken to complete with no output, and conditions are
 * worked out on that. So a step that only follows a failure or a request for changes is not listed until it is due.
 * Where none of the steps inside a named step can be foreseen, that step stands for them.
 */
export function forecastSteps(state: RunState, workflow: Workflow): Step[] {
  if (hasEnded(state)) return [];
  const begun = new Map<string, Visit>();
  for (const visit of state.visits.values()) if (!isSuperseded(state, visit.path)) begun.set(siteOf(visit), visit);
  const atRest = scopeAtRest(state);
  const scope = { ...atRest, roots: new Map(atRest.roots).set("loop", mapping({ round: 1n })) };

  const holds = (condition: Template | undefined): boolean => {
    try {
      return condition?.test(scope) ?? true;
    } catch (error) {
      // It needs an output that is not there yet.
      problemOf(error);
      return false;
    }
  };
  const assume = ({ id, type }: Step, status: StepResult["status"]): void =>
    scope.steps.set(id, { path: id, type, result: { status, output: {} } });
  const stepsInside = (step: Step): readonly Step[] => {
    if (isStepOfType(step, "if")) return holds(step.condition) ? step.whenTrue : step.whenFalse;
    return isStepOfType(step, "switch") ? [] : childrenOf(step);
  };

  const foresee = (step: Step): Step[] => {
    const order = state.orders.get(step.id);
    const runs = order ? order === "force" : holds(step.onlyIf);
    assume(step, runs ? "completed" : "skipped");
    if (!runs) return [];
    if (!step.traits.hidden || step.type === "workflow") return [step];
    const inside = stepsInside(step).flatMap(foresee);
    return inside.length === 0 && step.traits.control && step.name && step.type !== "if" ? [step] : inside;
  };
  const carryOn = (steps: readonly Step[], prefix: string): Step[] => {
    const index = steps.findLastIndex(({ id }) => begun.has(prefix + id));
    const step = steps[index];
    if (!step) return steps.flatMap(foresee);
    const site = prefix + step.id;
    const result = begun.get(site)?.result;
    if (!result || (result.status === "failed" && !result.tolerated)) assume(step, "completed");
    const taken = branchesOf(step).find((branch) => branch.some(({ id }) => begun.has(`${site}:${id}`)));
    return [...(taken ? carryOn(taken, `${site}:`) : []), ...steps.slice(index + 1).flatMap(foresee)];
  };
  return carryOn(workflow.steps, "");
}

function branchesOf(step: Step): (readonly Step[])[] {
  if (isStepOfType(step, "if")) return [step.whenTrue, step.whenFalse];
  return isStepOfType(step, "switch") ? [...step.cases.values(), step.otherwise] : [childrenOf(step)];
}

/** Where a step is written: its visit's path without the rounds and items. */
export function siteOf({ path }: Visit): string {
  return path.replace(/:\d+(?=:)/g, "");
}
