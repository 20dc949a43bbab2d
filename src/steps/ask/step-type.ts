import { required } from "../../workflow/format/fields.js";
import { deepTemplate } from "../../workflow/format/template-fields.js";
import type { Step } from "../../workflow/model.js";
import type { Template } from "../../workflow/scope.js";
import { defineStepType } from "../step-type.js";

export interface AskStep extends Step {
  questions: Template;
}

export const askStep = defineStepType({
  name: "ask",
  traits: { cost: "low", hidden: true },
  keys: {
    questions: required(deepTemplate, "A list of questions, each with text, and perhaps options and recommended."),
  },
  build: ({ questions }) => ({ questions }),
  run: async (...args) => (await import("./run.js")).runAsk(...args),
});
