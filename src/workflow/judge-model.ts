import type { StepBase } from "./model.js";
import type { Template } from "./scope.js";

interface JudgeBase extends StepBase {
  family: "judge";
}

/** Chooses the spec and the settings for the judge's later steps. */
export interface JudgeSpecStep extends JudgeBase {
  type: "judge-spec";
  /** The keys that the author gave, by their names in the file. */
  fields: ReadonlyMap<string, Template>;
}

export interface JudgeRedStep extends JudgeBase {
  type: "judge-red";
  /** Evaluates to what the tests' author handed in. */
  tests: Template;
}

export interface JudgeGreenStep extends JudgeBase {
  type: "judge-green";
  task: Template;
  /** Whether a failed attempt is set aside instead of left for another. */
  last?: Template;
}

export interface JudgeDecisionStep extends JudgeBase {
  type: "judge-decision";
  gate: string;
}

/** These take all that they need from the judge's earlier steps. */
export interface JudgePlainStep extends JudgeBase {
  type: "judge-next" | "judge-tick" | "judge-report";
}

export type JudgeStep = JudgeSpecStep | JudgeRedStep | JudgeGreenStep | JudgeDecisionStep | JudgePlainStep;
