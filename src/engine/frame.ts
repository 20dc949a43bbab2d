import type { Bundle, Step, Workflow } from "../workflow/model.js";
import type { Scope } from "../workflow/scope.js";
import type { Path, Stop } from "./events.js";
import type { Performer, VerdictInput } from "./performer.js";
import type { Run } from "./run.js";
import type { Steps } from "./step-table.js";

/** Why the walk cannot go on. `interrupted` is the caller's own signal, and is not recorded. */
export type Halt = Exclude<Stop, { status: "completed" }> | { status: "interrupted" };

/** What all the steps of one walk through a workflow share. */
export interface Walk {
  run: Run;
  bundle: Bundle;
  performer: Performer;
  signal: AbortSignal;
  /** How many visits this walk has begun. */
  begun: number;
  step(step: Step, position: VisitPosition, frame: Frame): Promise<Halt | undefined>;
}

export interface VisitPosition {
  path: Path;
  label: string;
}

/** The surroundings of a step: its workflow, what it can read, and where it works. */
export interface Frame {
  workflow: Workflow;
  scope: Scope & { steps: Steps };
  isolation: readonly string[];
  /** The id of the fan-out whose items are working in this folder at once, if there is one. */
  sharedBy?: string;
  /** Shared by the steps that follow one another, so each sees the last agent step before it. */
  trail: { lastWriter?: Path };
  /** The ids of this workflow and of those that called it. */
  callers: readonly string[];
  runInput(name: string): string | undefined;
  verdict(name: string, path: Path): VerdictInput | undefined;
}

export async function walkSteps(
  walk: Walk,
  steps: readonly Step[],
  parent: Path | undefined,
  frame: Frame,
  labelOf: (step: Step) => string = (step) => step.id,
): Promise<Halt | undefined> {
  for (const step of steps) {
    const path = parent === undefined ? step.id : `${parent}:${step.id}`;
    const halt = await walk.step(step, { path, label: labelOf(step) }, frame);
    if (halt) return halt;
  }
  return undefined;
}
