import type { StepBase } from "./model.js";
import type { Template } from "./scope.js";

interface TaskBase extends StepBase {
  family: "task";
}

export interface InspectStep extends TaskBase {
  type: "inspect";
  files: readonly Template[];
  /** Agent commands without which the step fails. */
  commands: readonly string[];
}

export interface AskStep extends TaskBase {
  type: "ask";
  questions: Template;
}

export interface AnnounceStep extends TaskBase {
  type: "announce";
  message: Template;
}

export interface ChecklistsStep extends TaskBase {
  type: "checklists";
  /** What a person said about the items of an earlier `checklists` step. */
  decision?: { items: Template; choice: Template; text: Template };
}

export interface NextTasksStep extends TaskBase {
  type: "next-tasks";
  parallel?: Template;
  perAgent?: Template;
  snapshot: boolean;
}

export interface TickTasksStep extends TaskBase {
  type: "tick-tasks";
  assignments: Template;
  results: Template;
}

export interface ConvergenceStep extends TaskBase {
  type: "convergence";
  /** The ids of the steps that took the snapshot, called the agent and ran the tests. */
  before: string;
  call: string;
  tests?: string;
}

export type TaskStep =
  InspectStep | AskStep | AnnounceStep | ChecklistsStep | NextTasksStep | TickTasksStep | ConvergenceStep;
