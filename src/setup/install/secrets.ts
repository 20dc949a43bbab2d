import type { Config } from "../../config/config.js";
import { ADAPTERS } from "../../runtime/agents/adapters.js";
import type { AgentChoice } from "../../runtime/agents/agent.js";
import { chooseAgent } from "../../runtime/agents/choose.js";

/** An agent that the configuration chooses somewhere, and the secrets of which it needs one. */
export interface KeyNeed {
  agent: string;
  secrets: string[];
}

/** Throws a ProblemError for an agent that does not exist. */
export function keyNeeds(config: Config, projectIntegration: string | undefined): KeyNeed[] {
  const plain = { config, projectIntegration, workflowId: config.workflow, stepId: "" };
  const queries = [
    plain,
    ...Object.keys(config.roles).map((role) => ({ ...plain, role })),
    ...Object.entries(config.workflows).flatMap(([workflowId, { steps = {} }]) =>
      ["", ...Object.keys(steps)].map((stepId) => ({ ...plain, workflowId, stepId })),
    ),
  ];
  const needs = queries.flatMap((query) => needOf(chooseAgent(query), config));
  return [...new Map(needs.map((need) => [JSON.stringify(need), need])).values()];
}

function needOf({ name, model, command, api }: AgentChoice, config: Config): KeyNeed[] {
  const adapter = ADAPTERS.get((command ? api : name) ?? "");
  if (!adapter) return [];
  const login = config.accept_exposed_login.includes(adapter.name) ? adapter.exposedLogin : undefined;
  return [{ agent: name, secrets: [login ?? [], adapter.apis(model)].flat().map(({ secret }) => secret) }];
}
