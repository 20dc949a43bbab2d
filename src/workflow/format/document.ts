import { truthy } from "../expressions/operators.js";
import { coerceInput } from "../inputs.js";
import type { InputDefinition, Workflow } from "../model.js";
import { renderValue } from "../render.js";
import { isList, isMapping, type Mapping, type Value } from "../value.js";
import { AGENT_CHOICE_KEYS } from "./agent-choice.js";
import { board, boardOf } from "./board.js";
import {
  anyMapping,
  anything,
  blankable,
  convert,
  type Field,
  filled,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  optional,
  plain,
  quoteHint,
  readKeys,
  record,
  required,
  tolerant,
} from "./fields.js";
import { readStep } from "./read-step.js";
import { FILE, type Reading, Site } from "./reading.js";
import { step, steps } from "./step-format.js";
import { deepTemplate } from "./template-fields.js";
import { vars } from "./vars.js";

export const ID_PATTERN = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
export const identifier = matching(ID_PATTERN, "lower-case letters, digits and inner hyphens");

const prose = convert(anything, renderValue);

const header = convert(
  record(
    {
      id: required(identifier, "The name that runs it."),
      name: required(filled, "A title for people."),
      version: optional(matching(/^\d+\.\d+\.\d+$/, 'three numbers, such as "1.0.0"'), "The default is 0.0.0."),
      author: blankable(prose, "Who wrote it."),
      description: blankable(prose, "What it does."),
      ...AGENT_CHOICE_KEYS,
      options: blankable(anyMapping, "Options for every command step."),
    },
    "ignored",
  ),
  ({ integration, model, options, ...about }, { reading }) => {
    reading.defaults = { integration, model, options };
    return about;
  },
);

const definition = record(
  {
    type: blankable(oneOf("string", "number", "boolean"), "The default is string."),
    required: optional(convert(anything, truthy), "The run does not start without a value or a default."),
    default: optional(anything, "The value when none is given."),
    enum: blankable(plain<readonly Value[]>("a list", { type: "array" }, isList), "The only values allowed."),
    config_only: optional(flag, "On GitHub only the configuration may set it, never a comment."),
    prompt: blankable(prose, "The question that asks for a missing value."),
  },
  "ignored",
);

const input = convert(definition, ({ type = "string", required = false, config_only: configOnly, ...rest }, site) => {
  const read: InputDefinition = { type, required, ...rest, ...(configOnly && { configOnly }) };
  const name = String(site.key);
  site.reading.inputs.set(name, read);
  const result = read.default === undefined ? undefined : coerceInput(name, read, read.default);
  if (result && "fault" in result) {
    const source = (site.container as Mapping).get(name) as Mapping;
    const hint = type === "string" ? quoteHint(read.default ?? null) : "";
    site.inside(source, "default").lint(result.fault + hint);
  }
  return read;
});

const requirements = record(
  {
    speckit_version: optional(anything, "The versions of Spec Kit that it was written for."),
    integrations: optional(anything, "The agents that it was written for."),
  },
  "refused",
);

const requires: Field<Mapping> = {
  ...requirements,
  read: (value, site) => {
    if (!isMapping(value) || !value.has("permissions")) return requirements.read(value, site) && (value as Mapping);
    site
      .inside(value, "permissions")
      .lint("would restrict nothing, so it is refused. Put a gate before a sensitive step instead.");
    return value;
  },
};

const version = plain<Value>('"1.0"', { enum: ["1.0", 1] }, (value) => value === "1.0" || value === 1);
const output = tolerant({
  ...convert(record({ value: required(deepTemplate, "The output's value.") }, "ignored"), ({ value }) => value),
  expects: 'a mapping with the key "value"',
  fits: (value) => isMapping(value) && value.has("value"),
});

/** The loader has written these out by the time the keys are read, so they are only described here. */
const shared = plain<Value>(
  "a mapping",
  { type: "object", additionalProperties: { anyOf: [{ type: "object" }, steps.schema()] } },
  () => true,
);

/** In the order in which they are read: the header and the steps need what comes before them. */
export const DOCUMENT_KEYS = {
  schema_version: optional(version, "The version of the file format."),
  vars: blankable(vars, "Named expressions, read as {{ vars.<name> }}."),
  workflow: required(header, "The workflow's id and name."),
  requires: optional(requires, "What the workflow was written for. It is reported, not enforced."),
  inputs: optional(mapOf(input), "The values that a run is given."),
  shared: blankable(shared, "By name, for steps to use: a step's keys, or a list of steps."),
  steps: required(listOf(step, "a list of at least one step", 1), "The steps, in order."),
  board: optional(board, "Lanes, marks and commands of the workflow's own."),
  outputs: blankable(tolerant(mapOf(output)), "What a calling workflow receives."),
};

export function readDocument(
  document: Mapping,
  dir: string,
  surroundings: Pick<Reading, "findings" | "stepTypes" | "customStep" | "review">,
): Workflow | undefined {
  const reading: Reading = { ...surroundings, inputs: new Map(), vars: new Map(), defaults: {}, readStep };
  const file = new Site(reading, document, undefined, FILE);
  const values = readKeys(DOCUMENT_KEYS, document, file, "ignored");
  if (!values) return undefined;
  const { workflow, requires = new Map(), outputs = new Map(), steps } = values;
  return {
    ...workflow,
    version: workflow.version ?? "0.0.0",
    dir,
    requires,
    inputs: reading.inputs,
    vars: reading.vars,
    outputs,
    steps,
    board: boardOf(values.board ?? {}, steps, file),
  };
}
