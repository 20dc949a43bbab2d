import {
  allSteps,
  type Bundle,
  type CallStep,
  childrenOf,
  isStepOfType,
  isWorkStep,
  type Step,
  type Workflow,
} from "./model.js";

/** The id of the workflow that a step calls, unless an expression chooses it. */
export function fixedCalleeId({ workflow }: CallStep): string | undefined {
  const id = String(workflow.source).trim();
  return id.includes("{{") ? undefined : id;
}

/**
 * The first step that `matches`, at any depth and in any workflow that is called by a fixed id. Steps that `skips`
 * holds for are not entered.
 */
export function findStepThroughCalls(
  steps: readonly Step[],
  callees: Bundle["callees"],
  matches: (step: Step) => boolean,
  skips: (step: Step) => boolean = () => false,
): Step | undefined {
  const searched = new Set<string>();
  const stepsInside = (step: Step): readonly Step[] => {
    const id = isStepOfType(step, "workflow") ? fixedCalleeId(step) : undefined;
    if (id === undefined || searched.has(id)) return childrenOf(step);
    searched.add(id);
    return callees.get(id)?.steps ?? [];
  };
  const search = (list: readonly Step[]): Step | undefined => {
    for (const step of list) {
      if (skips(step)) continue;
      const found = matches(step) ? step : search(stepsInside(step));
      if (found) return found;
    }
    return undefined;
  };
  return search(steps);
}

/**
 * Why a workflow cannot be called from a fan-out whose items run at once in one folder, if it cannot. There nobody can
 * tell which item changed a file.
 */
export function describeUncheckablePaths(
  callee: Workflow,
  callees: Bundle["callees"],
  fanOutId: string,
): string | undefined {
  const step = findStepThroughCalls(
    callee.steps,
    callees,
    (each) => isWorkStep(each) && each.paths !== undefined,
    (each) => isStepOfType(each, "fan-out") && each.isolate,
  );
  if (!step) return undefined;
  return `"${callee.id}" runs the step "${step.id}", whose "paths" cannot be checked while the items of "${fanOutId}" run at once in one folder.`;
}

export const ISOLATE_ADVICE = 'Give that fan-out "isolate: worktree".';

/** The run's inputs that decide a gate: one of its own, or one that they are passed on to by calls with a fixed id. */
export function findVerdictInputs({ root, callees }: Bundle): Set<string> {
  const known = new Map<Workflow, Set<string>>();
  const inputsOf = (workflow: Workflow): Set<string> => {
    const names = known.get(workflow) ?? new Set([...allSteps(workflow.steps)].flatMap(decidedBy));
    known.set(workflow, names);
    return names;
  };
  const decidedBy = (step: Step): string | string[] => {
    if (isStepOfType(step, "gate")) return step.verdictInput ?? [];
    if (!isStepOfType(step, "workflow")) return [];
    const callee = callees.get(fixedCalleeId(step) ?? "");
    return callee ? [...inputsOf(callee)].flatMap((name) => step.input.get(name)?.inputName ?? []) : [];
  };
  return inputsOf(root);
}
