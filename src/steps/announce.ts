import { completed } from "../engine/performer.js";
import { required } from "../workflow/format/fields.js";
import { template } from "../workflow/format/template-fields.js";
import { defineStepType } from "./step-type.js";

export const announceStep = defineStepType({
  name: "announce",
  traits: { cost: "low", hidden: true },
  keys: { message: required(template, "What people are told.") },
  build: ({ message }) => ({ message }),
  run: async ({ message }, { scope }) =>
    completed(new Map(), { report: { kind: "text", text: message.render(scope).trim() } }),
});
