import { CONFIG_PATH } from "../../config/config.js";
import type { Problem } from "../../problem.js";
import { MAX_OUTPUT_BYTES, type ProgramResult } from "../process/box.js";
import type { Protocol } from "./adapter.js";
import { command, EXIT_UNAVAILABLE } from "./command.js";
import { readModelError } from "./model-errors.js";
import { type Caller, describeModelError } from "./model-problem.js";
import type { Transcript } from "./transcript.js";
import type { Watchdog } from "./watchdog.js";

export type CallOutcome =
  | { kind: "answered"; text: string }
  | { kind: "no-session" }
  | { kind: "unavailable"; problem: Problem }
  | { kind: "failed"; problem: Problem; exitCode: number; timedOut: boolean };

/** All that is known of a call that has ended. */
export interface Ending extends Caller {
  protocol: Protocol;
  resumed: boolean;
  idleMinutes: number;
  timeoutSeconds?: number;
  result: ProgramResult;
  transcript: Transcript;
  watchdog: Watchdog;
}

const MAX_DETAIL_LENGTH = 2000;
/** Nothing is wrong with the step, which can run again as it is. */
const PAUSING_CODES = ["agent.unavailable", "agent.quota"];

export function classifyCall(ending: Ending): CallOutcome {
  const { title, protocol, result, transcript } = ending;
  const { alarm, lastError } = ending.watchdog;
  const { failure } = transcript.report;
  const { exitCode, ended } = result;
  if (exitCode === 0 && !ended && !alarm && !failure) return { kind: "answered", text: transcript.answer };

  const printed = [transcript.plainText, result.stderr]
    .map((text) => text.trim())
    .filter(Boolean)
    .join("\n");
  const detail = (failure?.message.trim() || lastError?.detail || printed).slice(-MAX_DETAIL_LENGTH);
  const problem = (code: string, message: string, next: string): Problem => ({
    code,
    message,
    next,
    ...(detail && { detail }),
  });
  const failed = (cause: Problem, timedOut = false): CallOutcome => ({
    kind: "failed",
    problem: cause,
    exitCode: exitCode || 1,
    timedOut,
  });

  if (alarm === "budget" || failure?.overBudget) {
    const message = `${title} was stopped because the budget is spent.`;
    return { kind: "unavailable", problem: { code: "agent.budget", message, next: "Raise the budget." } };
  }
  if (alarm === "idle") {
    const message = `${title} printed nothing for ${ending.idleMinutes} minutes and was ended.`;
    return failed(
      problem("agent.idle", message, `If its work needs longer, raise \`idle_minutes\` in ${CONFIG_PATH}.`),
      true,
    );
  }
  if (ended === "timeout") {
    const message = `${title} had not finished after ${ending.timeoutSeconds} seconds and was ended.`;
    return failed(problem("agent.timeout", message, "Raise the step's `timeout`, or give it less to do."), true);
  }
  if (ended === "output" || alarm === "output") {
    const message = `${title} printed more than ${MAX_OUTPUT_BYTES / 2 ** 20} MiB and was ended.`;
    return failed(problem("agent.output", message, "Have it write long results to files."));
  }
  if (ended && !alarm) return failed(problem("agent.stopped", `${title} was stopped.`, "Run the step again."));
  if (ending.resumed && protocol.noSession?.test(`${failure?.message}\n${printed}`)) return { kind: "no-session" };

  const error = lastError ?? (failure && readModelError(failure.message, failure.status));
  const described = error && describeModelError(error, ending);
  if (described) {
    const cause = problem(described.code, described.message, described.next);
    return PAUSING_CODES.includes(cause.code) ? { kind: "unavailable", problem: cause } : failed(cause);
  }
  if (protocol === command && exitCode === EXIT_UNAVAILABLE) {
    const message = `${title} cannot reach its model (exit code ${exitCode}).`;
    return { kind: "unavailable", problem: problem("agent.unavailable", message, "Wait a few minutes.") };
  }
  const message = exitCode === 0 ? `${title} reported an error.` : `${title} failed with exit code ${exitCode}.`;
  return failed(problem("agent.failed", message, "If this keeps happening, check the agent's settings."));
}
