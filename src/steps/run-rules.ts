import type { RunState } from "../engine/state.js";
import { decodeMapping } from "../workflow/value.js";
import type { StepHost } from "./host.js";

/** What a completed step demands of the steps after it. They are not stored: each follows from a stored output. */
export interface RunRules {
  /** Changes to these files are left out of every step's commit, unless the step commits them itself. */
  reservedFiles: readonly string[];
  /** Lines that end the message of every step's commit. */
  commitTrailers: readonly string[];
  /** The prompts say which folder to work on, so agents are not told of Spec Kit's active feature. */
  hideActiveFeature: boolean;
}

export function findRunRules(state: RunState, { stepTypes }: Pick<StepHost, "stepTypes">): RunRules {
  const completed = [...state.lastResults.values()].filter(({ result }) => result.status === "completed");
  const latestOfType = new Map(completed.map(({ type, result }) => [type, result]));
  const all = [...latestOfType].flatMap(
    ([type, result]) => stepTypes.get(type)?.runRules?.(decodeMapping(result.output)) ?? [],
  );
  return {
    reservedFiles: all.flatMap((rules) => rules.reservedFiles ?? []),
    commitTrailers: all.flatMap((rules) => rules.commitTrailers ?? []),
    hideActiveFeature: all.some((rules) => rules.hideActiveFeature),
  };
}
