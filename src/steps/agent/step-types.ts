import { AGENT_CHOICE_KEYS } from "../../workflow/format/agent-choice.js";
import {
  anyMapping,
  blankable,
  convert,
  count,
  either,
  filled,
  flag,
  oneOf,
  oneOrMore,
  optional,
  plain,
  record,
  required,
  text,
  tolerant,
  type Values,
} from "../../workflow/format/fields.js";
import type { Site } from "../../workflow/format/reading.js";
import { inlineSchemaFiles } from "../../workflow/format/schema-files.js";
import { type OwnFields, stepReference } from "../../workflow/format/step-format.js";
import { condition, evaluated, orExpression, template, templateAt } from "../../workflow/format/template-fields.js";
import { type AgentBase, type AgentStep, isAgentType } from "../../workflow/model.js";
import type { Scope } from "../../workflow/scope.js";
import { isList, type Json, toPlain, type Value } from "../../workflow/value.js";
import type { StepRunner } from "../host.js";
import { defineStepType } from "../step-type.js";
import { buildWorkFields, WORK_KEYS } from "../work-keys.js";

const agentStep = stepReference((named) =>
  isAgentType(named.type) ? undefined : "which runs no agent. Name a command or prompt step.",
);

const session = convert(
  record(
    {
      continue: optional(agentStep, "Carry on this step's session."),
      fork: optional(agentStep, "Start from a copy of this step's session."),
      only_if: optional(condition, "Start fresh unless this holds."),
    },
    "refused",
  ),
  ({ only_if: onlyIf, ...given }, site) => {
    const [mode, other] = Object.keys(given) as ("continue" | "fork")[];
    if (!mode || other) return site.error('needs either "continue" or "fork", with a step\'s id.');
    const step = given[mode];
    return step === undefined ? undefined : { mode, step, onlyIf };
  },
);

const resultSchema = convert({ ...anyMapping, expects: "a JSON Schema" }, (written, site) => {
  const schema = site.reading.review ? inlineSchemaFiles(written, site) : written;
  // The run stores the document, which must then hold the whole schema.
  (site.container as Map<string, Value>).set("result", schema);
  return toPlain(schema) as Record<string, Json>;
});
const noCap = convert(
  plain<bigint>("-1", { const: -1 }, (value) => value === -1n),
  () => Infinity,
);

const AGENT_KEYS = {
  ...AGENT_CHOICE_KEYS,
  role: optional(tolerant(filled), "A role, for which the configuration may name an agent and a model."),
  result: optional(
    either(oneOf("review", "pull-request"), resultSchema),
    "The shape of the result that the agent must give.",
  ),
  report: optional(
    tolerant(either(flag, oneOf("brief"))),
    "Post the agent's final text, or its review, for people to read. brief is ten lines and the changed files.",
  ),
  may_ask: optional(flag, "False: the agent may not stop to ask questions."),
  setup: optional(flag, "False: the agent does not wait for the project's set-up, as when it only writes documents."),
  requires_files: optional(oneOrMore(evaluated(filled)), "Files that must be there before the agent is called."),
  session: optional(session, "Continue or fork the session of an agent step."),
  capture: optional(flag, "Keep the agent's text in output.stdout."),
  capture_max_bytes: optional(either(count, noCap), "The most that is captured of each stream; -1 for no cap."),
  integration_args: blankable(
    orExpression(plain("a list", { type: "array" }, isList)),
    "More arguments for the agent.",
  ),
  integration_options: blankable(orExpression(anyMapping), "Named options for the agent."),
  ...WORK_KEYS,
};

function buildAgentFields(values: Values<typeof AGENT_KEYS>, site: Site): OwnFields<AgentBase> {
  const { defaults } = site.reading;
  const { integration = defaults.integration, model = defaults.model, role, result, session } = values;
  return {
    integration,
    model,
    role,
    result,
    session,
    report: values.report,
    mayAsk: values.may_ask ?? true,
    skipsSetUp: values.setup === false,
    requiresFiles: values.requires_files ?? [],
    capture: values.capture ?? false,
    captureMaxBytes: values.capture_max_bytes ?? 1024 * 1024,
    integrationArgs: values.integration_args,
    integrationOptions: values.integration_options,
    ...buildWorkFields(values, site),
  };
}

const run: StepRunner<AgentStep> = async (...args) => (await import("./agent-step.js")).runAgentStep(...args);

/** Any other read-only step may be meant to give something new each time, such as more questions. */
function describeInputs(step: AgentStep, scope: Scope): Value | undefined {
  if (!step.readOnly || (step.covers === undefined && typeof step.result !== "string")) return undefined;
  const task = step.type === "prompt" ? [step.prompt] : [step.command, step.input, step.instructions];
  return [...task, step.integration, step.model, step.integrationArgs].map((part) => part?.evaluate(scope) ?? null);
}

export const commandStep = defineStepType({
  name: "command",
  fileKey: "instructions",
  keys: {
    command: required(template, "The command to send, such as speckit.plan. A step without a type is a command step."),
    input: optional(evaluated(anyMapping, "deep"), "Its args is sent with the command."),
    options: optional(anyMapping, "Recorded with the step, over the workflow's options."),
    instructions: optional(tolerant(template), "Text that is sent after the command's own, and prevails over it."),
    instructions_file: optional(text, "A file in the workflow's folder that holds the instructions."),
    if_missing: optional(
      oneOf("fail", "instructions"),
      "If the command is not installed: fail, or send the instructions alone.",
    ),
    ...AGENT_KEYS,
  },
  build: (values, site) => {
    const standsIn = values.if_missing === "instructions";
    if (standsIn && !values.instructions) site.at("if_missing").lint('needs "instructions" or "instructions_file".');
    return {
      type: "command" as const,
      instructions: values.instructions,
      optional: standsIn,
      command: values.command,
      input: values.input ?? templateAt(new Map(), site),
      options: new Map([...(site.reading.defaults.options ?? []), ...(values.options ?? [])]),
      ...buildAgentFields(values, site),
    };
  },
  run,
  describeInputs,
});

export const promptStep = defineStepType({
  name: "prompt",
  fileKey: "prompt",
  keys: {
    prompt: required(template, 'The text for the agent; or give "prompt_file".'),
    prompt_file: optional(text, "A file in the workflow's folder that holds the prompt."),
    ...AGENT_KEYS,
  },
  build: (values, site) => ({ type: "prompt" as const, prompt: values.prompt, ...buildAgentFields(values, site) }),
  run,
  describeInputs,
});
