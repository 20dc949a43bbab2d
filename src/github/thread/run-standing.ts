import { type RunState, statusOf } from "../../engine/state.js";

/** Over without having finished. */
export function isAbandoned(state: RunState): boolean {
  return ["cancelled", "aborted"].includes(statusOf(state));
}

/** Stopped short, until a person has it carry on. */
export function isHalted(state: RunState): boolean {
  return ["paused", "failed"].includes(statusOf(state));
}
