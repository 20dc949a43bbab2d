import { isList, isMapping, type Mapping, type Value } from "./value.js";

const BRANCH_KEYS = ["then", "else", "steps", "default"];

/** The places in a step, as it is written, that hold a list of steps. A fan-out's template is not one. */
export function branchesOf(step: Value): [holder: Map<string, Value>, key: string, steps: readonly Value[]][] {
  if (!isMapping(step)) return [];
  const cases = step.get("cases");
  const places = BRANCH_KEYS.map((key): [Mapping, string] => [step, key]);
  if (isMapping(cases)) for (const key of cases.keys()) places.push([cases, key]);
  return places.flatMap(([holder, key]) => {
    const steps = holder.get(key);
    return isList(steps) ? [[holder as Map<string, Value>, key, steps]] : [];
  });
}

/** The steps inside a document or a step, at any depth outside fan-out templates. */
export function stepsWithin(parent: Value): Mapping[] {
  return branchesOf(parent).flatMap(([, , steps]) =>
    steps.filter(isMapping).flatMap((step) => [step, ...stepsWithin(step)]),
  );
}
