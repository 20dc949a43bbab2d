import type { Decision } from "../engine/events.js";
import type { RunState } from "../engine/state.js";
import type { Keys } from "../workflow/format/fields.js";
import { defineStepFormat, type StepFormat, type StepFormatDefinition } from "../workflow/format/step-format.js";
import type { Step } from "../workflow/model.js";
import type { Scope } from "../workflow/scope.js";
import type { Mapping, Value } from "../workflow/value.js";
import type { StepRunner } from "./host.js";
import type { RunRules } from "./run-rules.js";

interface StepBehaviour<S extends Step> {
  /** Every command that reads a workflow loads the definition, so heavy code is imported in here, on first use. */
  run: StepRunner<S>;
  /**
   * For a step that only looks at the files: all else that its result depends on. After an agent's turn that changed
   * nothing, the last result stands if this is the same.
   */
  describeInputs?(step: S, scope: Scope): Value | undefined;
  /** Rules that bind all later steps of the run, worked out from the stored output of the latest step of this type. */
  runRules?(output: Mapping): Partial<RunRules>;
  /** For a step right after a gate: why it could not use this decision, so that the decision is refused in time. */
  checkDecision?(step: S, state: RunState, decision: Pick<Decision, "choice" | "text">): string | undefined;
  /** For a step that lists items for a gate's choices to name: a text that is the same while the items are. */
  identifyItems?(output: Mapping): string;
  /** The code that a step would run, which a person is shown before installing someone else's workflow. */
  describeCode?(step: S): { title: string; code: string };
}

/** A control step has no `run`: the engine runs it. */
export interface StepType extends StepFormat, Partial<StepBehaviour<Step>> {}

/** The built-in step types, by name. */
export type StepRegistry = ReadonlyMap<string, StepType>;

export function defineStepType<K extends Keys, Own extends object = never>(
  definition: StepFormatDefinition<K, Own> & StepBehaviour<Step & NoInfer<Own>>,
): StepType {
  // The registry gives these only the steps that this definition's `build` has made.
  const { run, describeInputs, runRules, checkDecision, identifyItems, describeCode } =
    definition as unknown as StepBehaviour<Step>;
  return { ...defineStepFormat(definition), run, describeInputs, runRules, checkDecision, identifyItems, describeCode };
}
