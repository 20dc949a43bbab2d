import type { VisitContext } from "../engine/performer.js";
import { type AgentStep, allSteps, isAgentStep, isWorkStep, type Step } from "../workflow/model.js";
import { chooseStepAgent } from "./agent/step-agent.js";
import type { StepHost } from "./host.js";

/**
 * Begins to install the sandbox and the next agent, so that both are ready when a step such as the checks has ended.
 * Only the step that needs one reports its failure. An install that outlasts the steps is ended with the job's tools.
 */
export function installAhead(step: Step, context: VisitContext, host: StepHost): void {
  // An agent step begins both itself.
  if (isAgentStep(step)) return;
  const next = findNextAgentStep(step, context);
  const installAgent = async (): Promise<unknown> => next && host.agents.prepare(chooseStepAgent(next, context, host));
  void Promise.allSettled([installAgent(), isWorkStep(step) && host.box.prepare()]);
}

/** In the order of the file, up to the next gate, where the job probably ends. */
function findNextAgentStep({ id }: Step, { workflow }: VisitContext): AgentStep | undefined {
  const steps = [...allSteps(workflow.steps)];
  const later = steps.slice(steps.findIndex((step) => step.id === id) + 1);
  const next = later.find((step) => isAgentStep(step) || step.type === "gate");
  return next && isAgentStep(next) ? next : undefined;
}
