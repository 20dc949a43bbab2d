import { allSteps, type Bundle, isAgentStep, isWorkStep, type WorkBase } from "../../workflow/model.js";
import { isSuperseded, type RunState, type Visit } from "../state.js";
import { workflowOf } from "./position.js";
import { isProgramResult, judgements } from "./verdicts.js";

/**
 * How far a run's own programs have tested its work.
 * - `no-command`: a check was skipped, and the project has no test command.
 * - `not-run`: no program that declares `covers`, or runs the test command, has run.
 * - `ran`: one has, but it failed, or nothing ties its result to the latest commit.
 * - `passed`: a check of the whole change passed. Any later change makes such a result stale, so only this may stand in for CI.
 */
export type Testing = "no-command" | "not-run" | "ran" | "passed";

export function judgeTesting(bundle: Bundle, state: RunState, testCommand: string | undefined): Testing {
  if (!testCommand && skippedChecks(bundle, state).length > 0) return "no-command";
  const checks = (visit: Visit): boolean => isProgramResult(visit) && visit.result?.covers !== undefined;
  const passedAll = ({ result }: Visit): boolean => result?.covers === "diff" && result.status === "completed";
  if (judgements(state).filter(checks).some(passedAll)) return "passed";
  const hasRun = [...state.visits.values()].some((visit) => {
    if (!visit.result || visit.result.status === "skipped") return false;
    return checks(visit) || findProgramStep(bundle, visit)?.runsTests === true;
  });
  return hasRun ? "ran" : "not-run";
}

/** Programs that would have checked the work, since they declare `covers`, but were skipped. */
export function skippedChecks(bundle: Bundle, state: RunState): Visit[] {
  return [...state.visits.values()].filter((visit) => {
    if (visit.result?.status !== "skipped" || isSuperseded(state, visit.path)) return false;
    return findProgramStep(bundle, visit)?.covers !== undefined;
  });
}

function findProgramStep(bundle: Bundle, visit: Visit): WorkBase | undefined {
  const step = [...allSteps(workflowOf(bundle, visit).steps)].find(({ id }) => id === visit.stepId);
  return step !== undefined && isWorkStep(step) && !isAgentStep(step) ? step : undefined;
}
