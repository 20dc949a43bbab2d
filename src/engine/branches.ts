import { problemOf } from "../problem.js";
import type { IfStep, Step, SubWorkflowStep, SwitchStep } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import { decodeMapping, type Mapping, mapping } from "../workflow/value.js";
import type { LaneChoice } from "./events.js";
import { type Frame, type Halt, type VisitPosition, type Walk, walkSteps } from "./frame.js";
import { completed, type Outcome } from "./performer.js";
import type { Visit } from "./state.js";
import type { StepEntry } from "./step-table.js";
import { type Visited, visitOnce } from "./visit.js";

/** Visits a step and makes its result visible to those that follow. */
export async function visitStep(
  walk: Walk,
  step: Step,
  position: VisitPosition,
  frame: Frame,
  work: (visit: Visit) => Outcome | Promise<Outcome>,
): Promise<Visited> {
  const { id, type, name, continueOnError } = step;
  const lane = step.lane && (() => laneChoice(step, frame));
  const visited = await visitOnce(walk, { id, type, name, continueOnError, lane }, position, (visit) =>
    isSkipped(walk, step, visit, frame) ? SKIPPED : work(visit),
  );
  if (visited.result) publish(step, position, frame, { path: position.path, type, result: visited.result });
  return visited;
}

const SKIPPED: Outcome = { kind: "finished", result: { status: "skipped", output: new Map() } };

/** Asked once, before the step has begun. A gate that was ever put to people cannot be skipped afterwards. */
function isSkipped({ run }: Walk, step: Step, visit: Visit, { scope }: Frame): boolean {
  const wasAsked = visit.request !== undefined || (step.type === "gate" && visit.stale?.result.status === "completed");
  if (wasAsked || visit.result || visit.work) return false;
  const order = run.state.orders.get(visit.key);
  if (order) return order === "skip";
  // A request for changes must reach the step that it was sent to.
  return !run.state.feedback.has(visit.path) && step.onlyIf?.test(scope) === false;
}

/** A lane is for show, so an expression that fails must not fail the step. */
function laneChoice({ lane, blockedLane }: Step, { scope }: Frame): LaneChoice {
  try {
    const [id = ""] = [...(lane ?? [])].find(([, holds]) => holds?.test(scope) !== false) ?? [];
    return { id, blocked: blockedLane };
  } catch (error) {
    problemOf(error);
    return { id: "" };
  }
}

export function publish(step: Step, position: VisitPosition, frame: Frame, entry: StepEntry): void {
  frame.scope.steps.set(position.label, entry);
  frame.scope.steps.set(step.id, entry);
}

/** A choice is a visit's output, so it is made once and never again on resume. */
export async function choose(
  walk: Walk,
  step: Step,
  position: VisitPosition,
  frame: Frame,
  choice: () => Mapping,
  follow: (choice: Mapping) => Promise<Halt | undefined>,
): Promise<Halt | undefined> {
  const { result, halt } = await visitStep(walk, step, position, frame, () => completed(choice()));
  return halt ?? (result?.status === "completed" ? follow(decodeMapping(result.output)) : undefined);
}

export function walkIf(walk: Walk, step: IfStep, position: VisitPosition, frame: Frame): Promise<Halt | undefined> {
  const choice = (): Mapping => mapping({ condition_result: step.condition.test(frame.scope) });
  return choose(walk, step, position, frame, choice, (output) =>
    walkSteps(walk, output.get("condition_result") ? step.whenTrue : step.whenFalse, position.path, frame),
  );
}

export function walkSubWorkflow(
  walk: Walk,
  step: SubWorkflowStep,
  position: VisitPosition,
  frame: Frame,
): Promise<Halt | undefined> {
  const follow = (): Promise<Halt | undefined> => walkSteps(walk, step.steps, position.path, frame);
  return choose(walk, step, position, frame, () => new Map(), follow);
}

export function walkSwitch(
  walk: Walk,
  step: SwitchStep,
  position: VisitPosition,
  frame: Frame,
): Promise<Halt | undefined> {
  const choice = (): Mapping => {
    const value = step.expression.evaluate(frame.scope);
    const key = renderValue(value).trim();
    return mapping({ matched_case: step.cases.has(key) ? key : "__default__", expression_value: value });
  };
  return choose(walk, step, position, frame, choice, (output) =>
    walkSteps(walk, step.cases.get(String(output.get("matched_case"))) ?? step.otherwise, position.path, frame),
  );
}
