import { foundNothingToDo } from "../engine/accounts.js";
import { isStoppedByBudget } from "../engine/budget.js";
import { cost } from "../engine/cost-text.js";
import { failedChecks } from "../engine/gates/verdicts.js";
import { awaited, currentVisit, hasEnded, type RunState } from "../engine/state.js";
import { decodeMapping, toPlain } from "../workflow/value.js";
import type { Position, Summary } from "./local-runs/summary.js";
import { describeRequest } from "./show-request.js";
import { describeProblem, say, sayJson } from "./terminal.js";

/** Spec Kit's JSON outcome, with `problem`, `questions` and `usage` where they apply. */
export function outcomeOf({ state, workflowId }: Summary, { error, ...position }: Position): object {
  const { stop, usage } = state;
  const request = awaited(state)?.request;
  const calls = callsOf(state);
  return {
    run_id: state.start.runId,
    workflow_id: workflowId,
    ...position,
    gate: gateOf(state),
    questions: request?.kind === "questions" ? request.questions : undefined,
    workflow_scopes: calls.length > 0 ? calls : undefined,
    error,
    problem: stop && "problem" in stop ? stop.problem : undefined,
    usage: usage.calls > 0 ? usage : undefined,
  };
}

function gateOf(state: RunState): object | undefined {
  const visit = currentVisit(state);
  if (visit?.stepType !== "gate") return undefined;
  const enclosing = visit.path.split(":").slice(0, -1);
  const where = { step_id: visit.label, ...(enclosing.length > 0 && { scope_path: enclosing }) };
  if (state.stop?.status === "waiting" && visit.request?.kind === "gate") {
    return { ...where, message: visit.request.message, options: visit.request.options, choice: null };
  }
  if (state.stop?.status !== "aborted" || !visit.result) return undefined;
  const output = decodeMapping(visit.result.output);
  const fields = ["message", "options", "choice"].map((key) => [key, toPlain(output.get(key) ?? null)]);
  return { ...where, ...Object.fromEntries(fields) };
}

/** The calls to other workflows that the run has reached. */
export function callsOf({ visits }: RunState): { scope_path: string[]; workflow_id: string }[] {
  return [...visits.values()].flatMap(({ stepType, path, result }) =>
    stepType === "workflow" && result?.status === "completed"
      ? { scope_path: path.split(":"), workflow_id: String(decodeMapping(result.output).get("workflow")) }
      : [],
  );
}

/** What the run cost, why it stopped and how to carry on. */
export function nextSteps(state: RunState): string[] {
  const { stop, usage, start } = state;
  const waiting = awaited(state);
  const lines = usage.calls > 0 ? [`Agent calls: ${usage.calls}, ${cost(usage)}`] : [];
  if (waiting) return [...lines, "", describeRequest(start.runId, waiting)];
  // A check under `continue_on_error` lets the run complete, which must not read as a pass.
  for (const { result } of stop?.status === "completed" ? failedChecks(state) : [])
    if (result?.problem) lines.push(describeProblem(result.problem, "Failed check"));
  if (stop?.status === "failed" && foundNothingToDo(state)) {
    const commands = [`revise ${start.runId} "<what is missing>"`, `cancel ${start.runId}`];
    return [...lines, describeProblem(stop.problem, "Stopped"), ...commands.map((one) => `  towpath ${one}`)];
  }
  if (stop && "problem" in stop) {
    lines.push(
      describeProblem(stop.problem, stop.status === "failed" || stop.status === "aborted" ? "Error" : "Reason"),
    );
  }
  const budget = isStoppedByBudget(state) ? " --budget <cost|calls|minutes>=<limit>" : "";
  return hasEnded(state) ? lines : [...lines, "", `Resume with: towpath resume ${start.runId}${budget}`];
}

/** Prints how a run stopped, and returns the exit code. */
export function reportOutcome(summary: Summary, json: boolean | undefined): number {
  const { state } = summary;
  const position = summary.position();
  if (json) sayJson(outcomeOf(summary, position));
  else say(["", `Status: ${position.status}`, `Run ID: ${state.start.runId}`, ...nextSteps(state)].join("\n"));
  return state.stop?.status === "failed" || state.stop?.status === "aborted" ? 1 : 0;
}
