import { decodeMapping } from "../workflow/value.js";
import type { Path } from "./events.js";
import type { RunState, Visit } from "./state.js";

/**
 * Names a step across all of its visits: the ids of the `workflow` steps that called it, then its own id, joined by `:`.
 * A step of the run's own workflow therefore has its id as its key. Keys are never stored with a visit; they follow
 * from its path.
 */
export type StepKey = string;

export function joinKey(caller: StepKey | undefined, stepId: string): StepKey {
  return caller === undefined ? stepId : `${caller}:${stepId}`;
}

/** A visit's label behind those of the steps that called its workflow, for logs and progress lines. */
export function fullLabel({ label, caller }: Visit): string {
  return caller ? `${fullLabel(caller)}:${label}` : label;
}

/** The ids of the run's own workflow and of each that was called on the way to a visit, outermost first. */
export function workflowIdsOf(state: RunState, { caller }: Visit): string[] {
  if (!caller) return [state.start.workflow.root.id];
  return [...workflowIdsOf(state, caller), String(decodeMapping(caller.result?.output ?? {}).get("workflow"))];
}

/** The key of another step in the same call of the same workflow. */
export function siblingKey({ caller }: Visit, stepId: string): StepKey {
  return joinKey(caller?.key, stepId);
}

/** The visit to the `workflow` step that runs the workflow in which the path ends. */
export function findCaller({ visits }: RunState, path: Path, stepType: string): Visit | undefined {
  // The path of a return or a merge ends in `:return:` or `:merge:`, which must not be taken for a step of that id.
  for (let end = path.lastIndexOf(":", path.length - 2); end > 0; end = path.lastIndexOf(":", end - 1)) {
    const enclosing = visits.get(path.slice(0, end));
    if (!enclosing) continue;
    // A call's return is recorded below the call's path, but belongs to the workflow that made the call.
    return enclosing.stepType === "workflow" && stepType !== "return" ? enclosing : enclosing.caller;
  }
  return undefined;
}

/** These steps of the run's own workflow, and every step that the run has reached through them. */
export function withCalledSteps({ calledSteps }: RunState, stepIds: readonly string[]): StepKey[] {
  const callers = new Set(stepIds);
  const called = [...new Set(calledSteps.values())].filter((key) => callers.has(key.slice(0, key.indexOf(":"))));
  return [...stepIds, ...called];
}

/** The key of the step at a path, also after the run has gone back over its visit. */
export function keyAtPath({ calledSteps }: RunState, path: Path): StepKey {
  return calledSteps.get(path) ?? path.slice(path.lastIndexOf(":") + 1);
}
