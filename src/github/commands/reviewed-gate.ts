import type { GateRequest } from "../../engine/events.js";
import { waitingGateOf } from "../../engine/gates/resolve.js";
import type { Visit } from "../../engine/state.js";
import { coverMatcher } from "../../runtime/git/coverage.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Decider, ReviewInput } from "./input.js";
import { listGateSteps, readStepId } from "./named-gates.js";
import { listSeenAnnouncements } from "./other-announcement.js";
import { findPassedGate, listPassedGates } from "./revise.js";

/** Tells the files that a gate covers by name. Undefined for a gate on the whole diff, or on nothing. */
function matchOwnFiles(gate: Visit | undefined): ((path: string) => boolean) | undefined {
  const covers = (gate?.request as GateRequest | undefined)?.covers;
  return covers === undefined || covers === "diff" ? undefined : coverMatcher(covers);
}

/**
 * The id of the gate that a request for changes is about, if that is not the waiting one: the gate at which its commit
 * was shown, or the passed one that covers the files of its inline comments.
 */
export function findReviewedGate(
  decider: Decider & { input: ReviewInput },
  current: CurrentRun,
  paths: readonly string[],
): string | undefined {
  const { state } = current.run;
  const waiting = waitingGateOf(state);
  const shown = listSeenAnnouncements(decider, current, "gate").findLast(
    ({ commit }) => commit === decider.input.commit,
  );
  const other = shown && readStepId(shown) !== waiting?.stepId ? readStepId(shown) : undefined;
  if (paths.length === 0) return other;
  const subject = other === undefined ? waiting : findPassedGate(state, other);
  // At a gate on the code, a comment on a document most often says that the code does not follow it.
  const coversDiff = listGateSteps(current.bundle).some(({ id, covers }) => id === other && covers === "diff");
  if (coversDiff || (subject && !matchOwnFiles(subject))) return other;
  // A review keeps the commit at which it was begun, so its comments tell more than its commit does.
  const isWaitingFile = other === undefined ? matchOwnFiles(waiting) : undefined;
  const elsewhere = paths.filter((path) => !isWaitingFile?.(path));
  return listPassedGates(state).find((gate) => elsewhere.some(matchOwnFiles(gate) ?? (() => false)))?.stepId;
}
