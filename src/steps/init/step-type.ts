import { ValueTemplate } from "../../workflow/expressions/template.js";
import { blankable, oneOf } from "../../workflow/format/fields.js";
import { anyTemplate, orExpression } from "../../workflow/format/template-fields.js";
import type { Step } from "../../workflow/model.js";
import type { Template } from "../../workflow/scope.js";
import { defineStepType } from "../step-type.js";

export interface InitStep extends Step {
  /** The fields that the author gave, by their names in the file. */
  fields: ReadonlyMap<string, Template>;
}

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

export const initStep = defineStepType({
  name: "init",
  traits: { installsCommands: true },
  keys: INIT_KEYS,
  build: (values, { reading }) => {
    const given = { ...values, integration: values.integration ?? reading.defaults.integration };
    const fields = Object.entries(given).filter(
      (entry): entry is [string, Template] => entry[1] instanceof ValueTemplate,
    );
    return { fields: new Map(fields) };
  },
  run: async (...args) => (await import("./run.js")).runInit(...args),
});
