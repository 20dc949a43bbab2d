import type { VisitContext } from "../../engine/performer.js";
import type { AgentChoice } from "../../runtime/agents/agent.js";
import { chooseAgent } from "../../runtime/agents/choose.js";
import type { AgentStep } from "../../workflow/model.js";
import { projectIntegration } from "../../workflow/registry.js";
import type { StepHost } from "../host.js";

export function chooseStepAgent(step: AgentStep, { scope, workflow }: VisitContext, host: StepHost): AgentChoice {
  return chooseAgent({
    config: host.config,
    workflowId: workflow.id,
    stepId: step.id,
    role: step.role,
    integration: step.integration?.render(scope).trim(),
    model: step.model?.render(scope).trim() || undefined,
    projectIntegration: projectIntegration(host.rules),
  });
}
