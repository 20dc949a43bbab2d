import type { IfStep, LoopStep, Step, SwitchStep } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import { decodeMapping, type Mapping, mapping } from "../workflow/value.js";
import { type Frame, type Halt, type Place, type Walk, walkSteps } from "./frame.js";
import { completed, type Outcome } from "./performer.js";
import type { Visit } from "./state.js";
import type { StepEntry } from "./step-table.js";
import { type Visited, visitOnce } from "./visit.js";

/** Visits a step and makes its result visible to those that follow. */
export async function visitStep(
  walk: Walk,
  step: Step,
  place: Place,
  frame: Frame,
  work: (visit: Visit) => Outcome | Promise<Outcome>,
): Promise<Visited> {
  const type = step.type === "custom" ? step.typeKey : step.type;
  const { id, name, continueOnError } = step;
  const visited = await visitOnce(walk, { id, type, name, continueOnError }, place, work);
  if (visited.result) publish(step, place, frame, { path: place.path, type, result: visited.result });
  return visited;
}

export function publish(step: Step, place: Place, frame: Frame, entry: StepEntry): void {
  frame.scope.steps.set(place.label, entry);
  frame.scope.steps.set(step.id, entry);
}

/** A choice is a visit's output, so it is made once and never again on resume. */
async function choose(
  walk: Walk,
  step: Step,
  place: Place,
  frame: Frame,
  choice: () => Mapping,
  follow: (choice: Mapping) => Promise<Halt | undefined>,
): Promise<Halt | undefined> {
  const { result, halt } = await visitStep(walk, step, place, frame, () => completed(choice()));
  return halt ?? (result && follow(decodeMapping(result.output)));
}

export function walkIf(walk: Walk, step: IfStep, place: Place, frame: Frame): Promise<Halt | undefined> {
  const choice = (): Mapping => mapping({ condition_result: step.condition.test(frame.scope) });
  return choose(walk, step, place, frame, choice, (output) =>
    walkSteps(walk, output.get("condition_result") ? step.whenTrue : step.whenFalse, place.path, frame),
  );
}

export function walkSwitch(walk: Walk, step: SwitchStep, place: Place, frame: Frame): Promise<Halt | undefined> {
  const choice = (): Mapping => {
    const value = step.expression.evaluate(frame.scope);
    const key = renderValue(value).trim();
    return mapping({ matched_case: step.cases.has(key) ? key : "__default__", expression_value: value });
  };
  return choose(walk, step, place, frame, choice, (output) =>
    walkSteps(walk, step.cases.get(String(output.get("matched_case"))) ?? step.otherwise, place.path, frame),
  );
}

export function walkLoop(walk: Walk, step: LoopStep, place: Place, frame: Frame): Promise<Halt | undefined> {
  const choice = (): Mapping =>
    mapping({
      ...(step.type === "while"
        ? { condition_result: step.condition.test(frame.scope) }
        : { condition: step.condition.source }),
      max_iterations: BigInt(step.maxIterations),
      loop_type: step.type,
    });
  return choose(walk, step, place, frame, choice, async (output) => {
    if (output.get("condition_result") === false || step.steps.length === 0) return undefined;
    let halt = await walkSteps(walk, step.steps, `${place.path}:0`, frame);
    for (let round = 1; !halt && round < step.maxIterations; round++) {
      const path = `${place.path}:${round}`;
      const again = await visitOnce(walk, { id: step.id, type: "round" }, { path, label: place.label }, () => ({
        kind: "finished",
        result: { status: step.condition.test(frame.scope) ? "completed" : "skipped", output: new Map() },
      }));
      if (again.halt || again.result?.status === "skipped") return again.halt;
      halt = await walkSteps(walk, step.steps, path, frame, (child) => `${place.label}:${child.id}:${round}`);
    }
    return halt;
  });
}
