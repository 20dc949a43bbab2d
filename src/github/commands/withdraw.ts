import { refusalFor, sameLogin, whoMayDecide } from "../../engine/gates/approvers.js";
import { statusOf } from "../../engine/state.js";
import { problemOf } from "../../problem.js";
import { allSteps, changesFiles, isStepOfType } from "../../workflow/model.js";
import { accessOf, isInTeam } from "../client/people.js";
import { readRequiredChecks } from "../client/required-checks.js";
import { isOwnCheck, ROLL_UP } from "../render/checks.js";
import { code } from "../render/inert.js";
import { notWithdrawnProblem, withdrawnProblem } from "../render/withdrawal.js";
import { liveRulesOfStep } from "../thread/announcements.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isOneOff } from "../thread/one-off.js";
import { isWithdrawn } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import { type DecideContext, DONE, type InputResponse } from "./input.js";

/** A run that only looks at a person's own pull request, which would pass without it. */
function isOptionalReview({ onGitHub, bundle }: CurrentRun): boolean {
  const isPersons = !onGitHub.ownBranch && !onGitHub.branch.startsWith("towpath/");
  return isPersons && !onGitHub.replacesOther && !changesFiles(bundle.root);
}

/** Whether a new run of this workflow takes the place of gates that still speak for the pull request. */
export function replacesOtherRun({ current }: ThreadStore, workflowId: string): boolean {
  if (!current || isWithdrawn(current.run.state) || isOneOff(current)) return false;
  return current.bundle.root.id !== workflowId || current.onGitHub.replacesOther === true;
}

/** The run that `/cancel`, or removing its label, would withdraw. One that a person rejected stays as it is. */
export function findWithdrawable({ current, thread }: ThreadStore): CurrentRun | undefined {
  if (!current || thread.pending || thread.pullClosed || !isOptionalReview(current)) return undefined;
  const { state } = current.run;
  return isWithdrawn(state) || statusOf(state) === "aborted" ? undefined : current;
}

/** Ends an optional review, and has its pull request pass as one without a run. */
export async function withdraw(context: DecideContext, current: CurrentRun, by: string): Promise<InputResponse> {
  const obstacle = await findObstacle(context, current, by);
  if (obstacle) return { refused: notWithdrawnProblem(context.reader.site, obstacle) };
  current.run.record({ type: "stopped", status: "cancelled", problem: withdrawnProblem(by) });
  context.job?.abortSteps();
  return DONE;
}

/** Withdrawing must give nobody a pass that the branch's rules, or those of a gate, would deny them. */
async function findObstacle(
  { services, reader }: DecideContext,
  current: CurrentRun,
  by: string,
): Promise<string | undefined> {
  const { onGitHub, bundle } = current;
  const access = await accessOf(services.api, by);
  if (access === "none") return "that takes write access";
  const required = await readRequiredChecks(services.api, onGitHub.base);
  const own = required.find((name) => isOwnCheck(name) && name.toLowerCase() !== ROLL_UP);
  if (own) return `the rules of ${code(onGitHub.base)} require the check ${code(own)}`;
  // An admin could override any gate.
  if (access === "admin") return undefined;
  const live = await reader.liveConfig();
  const config = "config" in live ? live.config : current.config;
  for (const gate of allSteps(bundle.root.steps)) {
    if (!isStepOfType(gate, "gate")) continue;
    const rules = await liveRulesOfStep(services, current, { ...gate, workflowIds: [bundle.root.id] }, config);
    if ((rules.count ?? 1) > 1) return `the gate ${code(gate.id)} takes ${rules.count} people, so only an admin can`;
    const refusal = await refusalFor(rules, {
      login: by,
      access,
      startedTheRun: sameLogin(onGitHub.by, by),
      inTeam: (team) => isInTeam(services.api, team, by),
    }).catch(problemOf);
    const others = rules.starter === false ? ", and not by whoever started the run" : "";
    if (refusal) return `the gate ${code(gate.id)} is decided by ${whoMayDecide(rules, code)}${others}`;
  }
  return undefined;
}
