import { ValueTemplate } from "../expressions/template.js";
import type { Step } from "../model.js";
import type { Template } from "../scope.js";
import type { Mapping } from "../value.js";
import { call, fanIn, fanOut, ifStep, loop, switchStep } from "./control-steps.js";
import { blankable, convert, count, either, filled, matching, oneOf, readField, required, text } from "./fields.js";
import { gate } from "./gate-step.js";
import { JUDGE_STEP_TYPES } from "./judge-steps.js";
import { type Reading, Site } from "./reading.js";
import { type StepType, stepType } from "./step-type.js";
import { TASK_STEP_TYPES } from "./task-steps.js";
import { anyTemplate, evaluated, orExpression, templateAt } from "./template-fields.js";
import { command, prompt, shell } from "./work-steps.js";

const INIT_KEYS = {
  project: blankable(anyTemplate, "The folder to create."),
  here: blankable(anyTemplate, "Initialise the current folder."),
  integration: blankable(anyTemplate, "The agent to set up."),
  integration_options: blankable(anyTemplate, "Options for that agent."),
  script: blankable(orExpression(oneOf("sh", "ps", "py")), "The kind of scripts to install."),
  preset: blankable(anyTemplate, "A preset to install."),
  force: blankable(anyTemplate, "Initialise a folder that is not empty."),
  ignore_agent_tools: blankable(anyTemplate, "Do not look for the agent's program. The default is true."),
};

const init = stepType(INIT_KEYS, (values, { reading }) => {
  const given = { ...values, integration: values.integration ?? reading.defaults.integration };
  const fields = Object.entries(given).filter(
    (entry): entry is [string, Template] => entry[1] instanceof ValueTemplate,
  );
  return { type: "init", fields: new Map(fields) };
});

const issueNumber = either(convert(count, BigInt), matching(/^[1-9]\d*$/, "its digits"));

const github = stepType(
  {
    operation: required(oneOf("add-label"), "What to do: add-label."),
    repository: blankable(orExpression(matching(/^[\w.-]+\/[\w.-]+$/, "owner/name")), "The repository, as owner/name."),
    target: required(orExpression(oneOf("issue", "pull_request")), "Either issue or pull_request."),
    number: required(orExpression(issueNumber), "The number of the issue or pull request."),
    label: required(evaluated(filled), "The label to add."),
  },
  ({ operation, repository, target, number, label }) => ({
    type: "github",
    operation,
    repository,
    target,
    number,
    label,
  }),
);

const slot = stepType({ name: required(filled, "What belongs in this slot.") }, () => ({ type: "slot" }));

/** The built-in step types, by their `type`. */
export const STEP_TYPES: ReadonlyMap<string, StepType> = new Map(
  Object.entries({
    command,
    prompt,
    shell,
    gate,
    if: ifStep,
    switch: switchStep,
    while: loop("while"),
    "do-while": loop("do-while"),
    "fan-out": fanOut,
    "fan-in": fanIn,
    workflow: call,
    slot,
    init,
    github,
    ...JUDGE_STEP_TYPES,
    ...TASK_STEP_TYPES,
  }),
);

export function readStep(source: Mapping, reading: Reading): Step | undefined {
  return reading.review ? reading.review.step(source, () => readByType(source, reading)) : readByType(source, reading);
}

function readByType(source: Mapping, reading: Reading): Step | undefined {
  const id = source.get("id");
  const site = new Site(reading, source, undefined, typeof id === "string" && id ? `Step "${id}"` : "A step");
  const type = source.has("type") ? readField(text, source.get("type") ?? null, site.at("type")) : "command";
  return type === undefined ? undefined : (STEP_TYPES.get(type) ?? customType(type, source, site))?.read(source, site);
}

function customType(typeKey: string, source: Mapping, site: Site): StepType | undefined {
  const found = site.reading.customStep(typeKey);
  if ("fault" in found) return site.at("type").error(`is "${typeKey}", ${found.fault}`);
  return stepType(
    {},
    () => ({ type: "custom", typeKey, entry: found.entry, config: templateAt(source, site, true) }),
    "kept",
  );
}
