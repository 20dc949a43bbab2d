import type { CommandPlan } from "../../engine/commands.js";
import { workflowOf } from "../../engine/gates/position.js";
import type { Visit } from "../../engine/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import type { Problem } from "../../problem.js";
import { allSteps, type Step } from "../../workflow/model.js";
import type { CurrentRun } from "../thread/current-run.js";

/** Set if the step after the gate could not use the decision, as when it names an item that is not there. */
export function findUnusableDecision(current: CurrentRun, gate: Visit, plan: CommandPlan): Problem | undefined {
  const decided = plan.events.find((event) => event.type === "decided");
  const next = findStepAfter(current, gate);
  const fault =
    decided && next && STEP_TYPES.get(next.type)?.checkDecision?.(next, current.run.state, decided.decision);
  if (!fault) return undefined;
  return { code: "command.bad-arguments", message: fault, next: "Nothing was changed. Correct it and send it again." };
}

export function findStepAfter({ bundle }: CurrentRun, gate: Visit): Step | undefined {
  const steps = [...allSteps(workflowOf(bundle, gate).steps)];
  return steps[steps.findIndex(({ id }) => id === gate.stepId) + 1];
}
