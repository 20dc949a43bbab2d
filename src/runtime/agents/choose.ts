import { type AgentDefinition, type AgentSetting, CONFIG_PATH, type Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { ADAPTERS } from "./adapters.js";
import type { AgentChoice } from "./agent.js";

export interface AgentQuery {
  config: Config;
  workflowId: string;
  stepId: string;
  role?: string;
  /** The step's evaluated `integration`. An empty one and `auto` name no agent. */
  integration?: string;
  model?: string;
  /** The agent that Spec Kit was set up for. */
  projectIntegration?: string;
}

export function chooseAgent(query: AgentQuery): AgentChoice {
  const { config } = query;
  const workflow = entry(config.workflows, query.workflowId);
  const settings = [
    entry(workflow?.steps, query.stepId),
    entry(config.roles, query.role),
    workflow,
    { agent: query.integration, model: query.model },
    config,
    { agent: query.projectIntegration },
  ].map((setting): AgentSetting => ({ agent: named(setting?.agent), model: setting?.model?.trim() || undefined }));

  // A model belongs to the agent named beside it, or else to the one that would have run at that level.
  const agentAt = (level: number): string => settings.slice(level).find(({ agent }) => agent)?.agent ?? "claude";
  const name = agentAt(0);
  const model = settings.find((setting, level) => setting.model && agentAt(level) === name)?.model;
  return define(config, name, model, []);
}

function define(config: Config, name: string, model: string | undefined, seen: readonly string[]): AgentChoice {
  const own = Object.entries(config.agents).find(([key]) => named(key) === name)?.[1];
  const definition: AgentDefinition = own ?? (seen.length === 0 ? config.agents["*"] : undefined) ?? {};
  const use = named(definition.use);
  if (use && use !== name) {
    if (seen.includes(use))
      throw unknownAgent(name, `The agents ${[...seen, name].join(", ")} use each other in a circle.`);
    // The model that was asked for is one of the agent that is being replaced.
    return define(config, use, definition.model, [...seen, name]);
  }
  const chosen = model ?? definition.model;
  const choice = { name, ...(chosen && { model: chosen }) };
  if (!definition.command) {
    if (ADAPTERS.has(name)) return choice;
    throw unknownAgent(name);
  }
  const api = named(definition.api);
  if (api && !ADAPTERS.has(api))
    throw unknownAgent(name, `The agent "${name}" has \`api: ${api}\`, which is no built-in agent.`);
  return { ...choice, command: definition.command, ...(api && { api }) };
}

function named(text: string | undefined): string | undefined {
  const name = text?.trim().toLowerCase();
  return name && name !== "auto" ? name : undefined;
}

function entry<Value>(table: Record<string, Value> | undefined, key: string | undefined): Value | undefined {
  return table && key !== undefined && Object.hasOwn(table, key) ? table[key] : undefined;
}

export function unknownAgent(name: string, message = `Towpath has no agent called "${name}".`): ProblemError {
  return new ProblemError({
    code: "agent.unknown",
    message,
    next:
      `The built-in agents are ${[...ADAPTERS.keys()].join(", ")}. Under \`agents:\` in ${CONFIG_PATH}, map the name ` +
      `to one of them with \`${name}: { use: claude }\`, or to a program with \`${name}: { command: [PROGRAM] }\`.`,
  });
}
