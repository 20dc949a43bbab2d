import type { AgentBase, Covers, StepBase, WorkBase } from "../model.js";
import type { Template } from "../scope.js";
import { isList, type Json, toPlain, type Value } from "../value.js";
import {
  anyMapping,
  blankable,
  convert,
  count,
  either,
  filled,
  flag,
  mapOf,
  oneOf,
  oneOrMore,
  optional,
  plain,
  record,
  required,
  text,
  tolerant,
  type Values,
} from "./fields.js";
import type { Site } from "./reading.js";
import { stepReference, stepType } from "./step-type.js";
import { condition, evaluated, orExpression, script, template, templateAt } from "./template-fields.js";

const seconds = convert(
  plain<Value>("a positive number of seconds", { type: "number", exclusiveMinimum: 0 }, (value) => {
    return (typeof value === "bigint" || typeof value === "number") && value > 0 && Number.isFinite(Number(value));
  }),
  Number,
);

const globs = oneOrMore(evaluated(filled));

export const covers = convert(globs, (list, site): Covers<Template> | undefined => {
  if (list.length === 0) return site.error('is empty. Give "diff" or some globs, or leave the key out.');
  return list.length === 1 && list[0]?.source === "diff" ? "diff" : list;
});

const ownPaths = convert(globs, (list, site) => {
  site.reading.review?.later(({ enclosing }) => {
    const sharing = enclosing.findLast(
      ({ step }) => step?.type === "fan-out" && (step.isolate || step.maxConcurrency > 1),
    );
    if (sharing?.step?.type !== "fan-out" || sharing.step.isolate) return;
    site.error(
      `cannot be checked while the items of "${sharing.id}" run at once in one folder. Give that fan-out "isolate: worktree".`,
    );
  });
  return list;
});

const WORK_KEYS = {
  timeout: optional(seconds, "Seconds before the step is ended."),
  produces: optional(globs, "Globs that must each match a file which the step wrote."),
  paths: optional(ownPaths, "Globs of the only files that the step may change. A leading ! excludes."),
  read_only: optional(flag, "The step may change no file."),
  commit: optional(flag, "False: on GitHub, what the step leaves behind is dropped."),
  covers: optional(covers, "What the step's verdict holds for: diff, or globs."),
};

function work(
  { timeout, produces = [], paths, read_only = false, commit = true, covers }: Values<typeof WORK_KEYS>,
  site: Site,
): Omit<WorkBase, keyof StepBase> {
  if (read_only && produces.length > 0) site.at("produces").lint('cannot be met by a step that is "read_only".');
  return { timeout, produces, paths, readOnly: read_only, commit, covers };
}

const environment = convert(mapOf(template), (variables, site) => {
  for (const name of variables.keys()) {
    if (!/^[A-Za-z_]\w*$/.test(name))
      site.lint(`cannot set "${name}": use letters, digits and "_", and no digit first.`);
    else if (name.toUpperCase() === "SPECKIT_WORKFLOW_DIR") site.lint(`cannot set "${name}", which is reserved.`);
  }
  return variables;
});

export const shell = stepType(
  {
    run: required(script, "The script for /bin/sh."),
    env: blankable(environment, "Environment variables for the script."),
    strict: optional(flag, "Forbid {{ in run."),
    output_format: blankable(oneOf("json"), "Parse standard output into output.data."),
    ...WORK_KEYS,
  },
  (values, site) => {
    const { run, env = new Map(), strict, output_format } = values;
    if (strict && run.source.includes("{{"))
      site.at("run").lint('holds {{, which "strict" forbids. Pass the value through "env".');
    return { type: "shell", run, env, json: output_format === "json", ...work(values, site) };
  },
);

const agentStep = stepReference((named) =>
  named.type === "command" || named.type === "prompt"
    ? undefined
    : "which runs no agent. Name a command or prompt step.",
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

const resultSchema = convert({ ...anyMapping, expects: "a JSON Schema" }, (v) => toPlain(v) as Record<string, Json>);
const noCap = convert(
  plain<bigint>("-1", { const: -1 }, (value) => value === -1n),
  () => Infinity,
);

export const AGENT_CHOICE_KEYS = {
  integration: blankable(convert(text, unlessEmpty), "The agent to use."),
  model: blankable(convert(text, unlessEmpty), "The model to use."),
};

function unlessEmpty(value: string, site: Site): Template | undefined {
  return value === "" ? undefined : templateAt(value, site);
}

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

function agent(values: Values<typeof AGENT_KEYS>, site: Site): Omit<AgentBase, keyof StepBase> {
  const { defaults } = site.reading;
  const { integration = defaults.integration, model = defaults.model, role, result, session } = values;
  return {
    integration,
    model,
    role,
    result,
    session,
    report: values.report ?? false,
    mayAsk: values.may_ask ?? true,
    requiresFiles: values.requires_files ?? [],
    capture: values.capture ?? false,
    captureMaxBytes: values.capture_max_bytes ?? 1024 * 1024,
    integrationArgs: values.integration_args,
    integrationOptions: values.integration_options,
    ...work(values, site),
  };
}

export const command = stepType(
  {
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
  (values, site) => {
    const standsIn = values.if_missing === "instructions";
    if (standsIn && !values.instructions) site.at("if_missing").lint('needs "instructions" or "instructions_file".');
    return {
      type: "command",
      instructions: values.instructions,
      optional: standsIn,
      command: values.command,
      input: values.input ?? templateAt(new Map(), site),
      options: new Map([...(site.reading.defaults.options ?? []), ...(values.options ?? [])]),
      ...agent(values, site),
    };
  },
);

export const prompt = stepType(
  {
    prompt: required(template, 'The text for the agent; or give "prompt_file".'),
    prompt_file: optional(text, "A file in the workflow's folder that holds the prompt."),
    ...AGENT_KEYS,
  },
  (values, site) => ({ type: "prompt", prompt: values.prompt, ...agent(values, site) }),
);
