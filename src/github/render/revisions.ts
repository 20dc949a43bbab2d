import { isWaitingForCi } from "../../engine/ci-wait.js";
import { awaited, type RunState, statusOf, type Visit } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { commandToResume } from "./ending.js";
import { inline } from "./inert.js";
import { command, mention, type Site, titleOf } from "./view.js";

/** What a person must do before a run that is not at a gate can reach one. */
function describeWayOn(site: Site, state: RunState): string | undefined {
  if (awaited(state)) return `Its questions come first: use ${command(site, "answer")}.`;
  if (isWaitingForCi(state)) return "It is waiting for CI.";
  if (statusOf(state) === "paused") return `It is paused, so send ${command(site, commandToResume(state))}.`;
  if (statusOf(state) === "failed") return `It has stopped at a failed step, so send ${command(site, "retry")}.`;
  return undefined;
}

/** `step` is the one that the request will go to, if that is known. */
export function deferredReply(site: Site, state: RunState, to: string, step?: Visit): string {
  const what = step
    ? `Your request is saved for "${inline(titleOf(step))}". The run goes back there with it as soon as no step is working.`
    : "Your request is saved. The agent gets it once the run has reached that work and no step is working.";
  return [mention(to), what, describeWayOn(site, state)].filter(Boolean).join(" ");
}

export function wentBackReply(to: string, step: Visit, passedGate?: Visit): string {
  const sent = `${mention(to)} Your request went to "${inline(titleOf(step))}"`;
  if (!passedGate) return `${sent}, which now runs again.`;
  return `${sent}, because this is about "${inline(titleOf(passedGate))}". That gate will be asked again, and the run goes on from there.`;
}

/** For an approving review that finds no gate waiting. `gate` is the one at which the run was paused, if any. */
export function noGateToApproveProblem(site: Site, state: RunState, gate?: Visit): Problem {
  const then = gate
    ? `Once it is waiting at "${titleOf(gate)}" again, send ${command(site, `approve ${gate.stepId}`)}.`
    : `When a gate's comment asks for it, send ${command(site, "approve")}.`;
  return {
    code: "review.not-counted",
    message: "This approval was not counted, because the run is not waiting at a gate.",
    next: `${describeWayOn(site, state) ?? "It is working."} ${then}`,
  };
}

export function lateApprovalProblem(site: Site): Problem {
  return {
    code: "review.not-counted",
    message: "This approval is of an earlier gate's commit, so it does not count for the code. The run has finished.",
    next: `To approve the code, review the latest commit. To change it, send ${command(site, "revise <what to change>")}.`,
  };
}

export function withRemarksPassedOn(problem: Problem): Problem {
  return { ...problem, message: `${problem.message} The agents that work next will get its comments.` };
}

/** For a refusal that names no command: one of the engine's, or that of a review, which cannot be sent again with other words. */
export function withCommandHint(site: Site, problem: Problem): Problem {
  const hint = `${command(site, "status")} lists what you can reply.`;
  return problem.next.endsWith(hint) ? problem : { ...problem, next: `${problem.next} ${hint}`.trim() };
}
