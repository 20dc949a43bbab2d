import type { Problem } from "../problem.js";
import type { Step, Workflow } from "../workflow/model.js";
import type { Scope } from "../workflow/scope.js";
import type { Mapping, Value } from "../workflow/value.js";
import type { Path, Request, StepResult } from "./events.js";
import type { Run } from "./run.js";
import type { Visit } from "./state.js";

/** A step's result before it is stored. */
export type Finding = Omit<StepResult, "output" | "tolerated"> & { output: Mapping };

export type Outcome =
  /** `fatal` marks a failure that `continue_on_error` does not cover. */
  | { kind: "finished"; result: Finding; fatal?: boolean }
  | { kind: "waiting"; request: Request }
  /** Nothing is wrong with the step: it is tried again when the run resumes. */
  | { kind: "paused"; problem: Problem };

/** An unspent value of a verdict input. */
export interface VerdictInput {
  /** The name to record when it is used. */
  key: string;
  value: Value;
  via: "input" | "default";
}

/** One visit to a step, as the step sees it. */
export interface VisitContext {
  run: Run;
  visit: Visit;
  workflow: Workflow;
  scope: Scope;
  /** The isolated fan-out items around the step, outermost first. Each names a worktree. */
  isolation: readonly string[];
  signal: AbortSignal;
  /** The latest visit to a step of this workflow; without an id, to an agent step that may write. */
  earlier(stepId?: string): Path | undefined;
  /** The run's own input that feeds this workflow's input of that name, if one does. */
  runInput(name: string): string | undefined;
  verdict(name: string): VerdictInput | undefined;
}

/** All that the engine asks of the world. */
export interface Performer {
  perform(step: Step, context: VisitContext): Promise<Outcome>;
  /** Brings the innermost worktree's changes into the one around it. False, with nothing changed, on a conflict. */
  merge(isolation: readonly string[]): Promise<boolean>;
  /** Where a workflow's `dir` is on this machine. */
  folderOf(workflow: Workflow): string;
  /** The present value of a `context` entry that steps can change. Undefined leaves the stored one. */
  contextValue?(name: string): Value | undefined;
}

export function completed(output: Mapping, more?: Partial<Finding>): Outcome {
  return { kind: "finished", result: { ...more, status: "completed", output } };
}

export function failed(problem: Problem, output: Mapping = new Map(), more?: Partial<Finding>): Outcome {
  return { kind: "finished", result: { ...more, status: "failed", output, problem } };
}
