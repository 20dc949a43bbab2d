import type { Scope } from "../workflow/scope.js";
import { decodeMapping, fromPlain, type Value } from "../workflow/value.js";
import type { RunState } from "./state.js";
import { joinKey, type StepKey } from "./step-keys.js";
import { recordOf, Steps } from "./step-table.js";

/** `last.<id>`: a step's latest real result, even after the run has gone back over it or skipped it. Read on demand. */
export class LastResults extends Map<string, Value> {
  /** `caller` is the step that called the workflow whose expressions read this. */
  constructor(
    private readonly state: RunState,
    private readonly caller?: StepKey,
  ) {
    super();
  }

  override get(id: string): Value | undefined {
    const visit = this.state.lastResults.get(joinKey(this.caller, id));
    return visit && new Map(recordOf(visit)).set("verdict", visit.result.verdict ?? null);
  }
}

export function rootScope(state: RunState): Scope & { steps: Steps } {
  return {
    inputs: state.inputs,
    steps: new Steps(),
    roots: new Map(decodeMapping(state.start.roots))
      .set("config", fromPlain(state.config))
      .set("last", new LastResults(state)),
    untrustedInputs: state.untrusted,
    untrustedRoots: new Set(["issue", "fan_in", "last"]),
  };
}
