import type { GateRequest } from "../../engine/events.js";
import { waitingGateOf } from "../../engine/gates/resolve.js";
import type { Visit } from "../../engine/state.js";
import { coverMatcher } from "../../runtime/git/coverage.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Decider, ReviewInput } from "./input.js";
import { readStepId } from "./named-gates.js";
import { listSeenAnnouncements } from "./other-announcement.js";
import { findPassedGate, findReopenedGate, listPassedGates } from "./revise.js";

/** Tells the files that a gate covers by name. Undefined for a gate on the whole diff, or on nothing. */
export function matchOwnFiles(gate: Visit | undefined): ((path: string) => boolean) | undefined {
  const covers = (gate?.request as GateRequest | undefined)?.covers;
  return covers === undefined || covers === "diff" ? undefined : coverMatcher(covers);
}

/**
 * The passed gate that a request for changes is about, if it is about one: the gate at which its commit was shown, or
 * the one that covers the files of its inline comments.
 */
export function findReviewedGate(
  decider: Decider & { input: ReviewInput },
  current: CurrentRun,
  paths: readonly string[],
): Visit | undefined {
  const { state } = current.run;
  const shown = listSeenAnnouncements(decider, current, "gate").findLast(
    ({ commit }) => commit === decider.input.commit,
  );
  const passed = shown && (findPassedGate(state, readStepId(shown)) ?? findReopenedGate(state, readStepId(shown)));
  const isOwnFile = matchOwnFiles(passed ?? waitingGateOf(state));
  // At a gate on the code, a comment on a document most often says that the code does not follow it.
  if (!isOwnFile || paths.length === 0) return passed;
  // A review keeps the commit at which it was begun, so its comments tell more than its commit does.
  const elsewhere = passed ? paths : paths.filter((path) => !isOwnFile(path));
  return listPassedGates(state).find((gate) => elsewhere.some(matchOwnFiles(gate) ?? (() => false)));
}
