import type { Problem } from "../problem.js";
import type { RunState } from "./state.js";

export const WAITING_FOR_CI: Problem = {
  code: "checks.waiting-for-ci",
  message: "The project's CI has not ended on this commit.",
  next: "The run carries on by itself once it has.",
};

/** A pause that no person has to end. */
export function isWaitingForCi({ stop }: RunState): boolean {
  return stop?.status === "paused" && stop.problem.code === WAITING_FOR_CI.code;
}
