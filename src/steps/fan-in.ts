import { completed } from "../engine/performer.js";
import { blankable, listOf, mapOf, required } from "../workflow/format/fields.js";
import { stepReference, unlessEarlier } from "../workflow/format/step-format.js";
import { anyTemplate } from "../workflow/format/template-fields.js";
import { mapping, type Value } from "../workflow/value.js";
import { defineStepType } from "./step-type.js";

export const fanInStep = defineStepType({
  name: "fan-in",
  traits: { cost: "none", hidden: true },
  keys: {
    wait_for: required(
      listOf(stepReference(unlessEarlier), "a list of step ids", 1),
      "The earlier steps whose outputs are collected.",
    ),
    output: blankable(mapOf(anyTemplate), "More outputs, which may read fan_in.results."),
  },
  build: ({ wait_for, output }) => ({ waitFor: wait_for, output }),
  run: async (step, { scope }) => {
    const results = step.waitFor.map((id) => scope.steps.get(id)?.get("output") ?? new Map());
    const inner = { ...scope, roots: new Map(scope.roots).set("fan_in", mapping({ results })) };
    const output = new Map<string, Value>([["results", results]]);
    for (const [name, value] of step.output ?? []) output.set(name, value.evaluate(inner));
    return completed(output);
  },
});
