import { filled, required } from "../workflow/format/fields.js";
import { defineStepType } from "./step-type.js";

/** A place for an overlay to fill. Left as it is, it is skipped. */
export const slotStep = defineStepType({
  name: "slot",
  traits: { cost: "none", hidden: true },
  keys: { name: required(filled, "What belongs in this slot.") },
  build: () => ({}),
  run: async () => ({ kind: "finished", result: { status: "skipped", output: new Map() } }),
});
