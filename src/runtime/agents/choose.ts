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

type ModelSettings = Pick<AgentChoice, "model" | "modelKey" | "effort">;

export function chooseAgent(query: AgentQuery): AgentChoice {
  const { config, workflowId, stepId, role } = query;
  const workflow = entry(config.workflows, workflowId);
  const stepKey = `workflows.${workflowId}.steps.${stepId}.model`;
  const levels: [modelKey: string, AgentSetting | undefined][] = [
    [stepKey, entry(workflow?.steps, stepId)],
    [`roles.${role}.model`, entry(config.roles, role)],
    [`workflows.${workflowId}.model`, workflow],
    [stepKey, { agent: query.integration, model: query.model }],
    ["model", config],
    ["model", { agent: query.projectIntegration }],
  ];
  const settings = levels.map(([modelKey, setting]) => ({
    modelKey,
    agent: named(setting?.agent),
    model: setting?.model?.trim() || undefined,
    effort: setting?.effort,
  }));

  // A model or an effort belongs to the agent named beside it, or else to the one that would have run at that level.
  const agentAt = (level: number): string => settings.slice(level).find(({ agent }) => agent)?.agent ?? "claude";
  const name = agentAt(0);
  const own = settings.filter((_, level) => agentAt(level) === name);
  const { model, modelKey = "model" } = own.find((setting) => setting.model) ?? own.at(-1) ?? {};
  return define(config, name, { model, modelKey, effort: own.find((setting) => setting.effort)?.effort }, []);
}

function define(config: Config, name: string, given: ModelSettings, seen: readonly string[]): AgentChoice {
  const key = Object.keys(config.agents).find((one) => named(one) === name) ?? (seen.length === 0 ? "*" : undefined);
  const definition: AgentDefinition = entry(config.agents, key) ?? {};
  const defined = { model: definition.model, modelKey: `agents.${key}.model`, effort: definition.effort };
  const use = named(definition.use);
  if (use && use !== name) {
    if (seen.includes(use))
      throw unknownAgent(name, `The agents ${[...seen, name].join(", ")} use each other in a circle.`);
    // The model that was asked for is one of the agent that is being replaced.
    return define(config, use, defined, [...seen, name]);
  }
  const { model, modelKey } = !given.model && defined.model ? defined : given;
  const choice = { name, model, modelKey, effort: given.effort ?? defined.effort };
  if (!definition.command) {
    checkBuiltIn(choice);
    return choice;
  }
  const api = named(definition.api);
  if (api && !ADAPTERS.has(api))
    throw unknownAgent(name, `The agent "${name}" has \`api: ${api}\`, which is no built-in agent.`);
  return { ...choice, command: definition.command, ...(api && { api }) };
}

function checkBuiltIn({ name, effort }: AgentChoice): void {
  const adapter = ADAPTERS.get(name);
  if (!adapter) throw unknownAgent(name);
  const { title, efforts } = adapter;
  if (!effort || efforts.includes(effort)) return;
  throw new ProblemError({
    code: "agent.effort",
    message: `${title} has no ${efforts.length > 0 ? `effort called "${effort}"` : "setting for effort"}.`,
    next: `In ${CONFIG_PATH}, remove its \`effort\`${efforts.length > 0 ? ` or use one of ${efforts.join(", ")}` : ""}.`,
  });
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
