import { completed } from "../engine/performer.js";
import type { FanInStep } from "../workflow/model.js";
import { mapping, type Value } from "../workflow/value.js";
import type { StepRunner } from "./host.js";

export const runFanIn: StepRunner<FanInStep> = async (step, { scope }) => {
  const results = step.waitFor.map((id) => scope.steps.get(id)?.get("output") ?? new Map());
  const inner = { ...scope, roots: new Map(scope.roots).set("fan_in", mapping({ results })) };
  const output = new Map<string, Value>([["results", results]]);
  for (const [name, value] of step.output) output.set(name, value.evaluate(inner));
  return completed(output);
};
