import { completed, failed, type Outcome } from "../engine/performer.js";
import { ProblemError, problemOf } from "../problem.js";
import { MAX_OUTPUT_BYTES, type ProgramResult } from "../runtime/process/box.js";
import { parseJson } from "../workflow/json.js";
import type { ShellStep } from "../workflow/model.js";
import type { Scope } from "../workflow/scope.js";
import { isList, isMapping, mapping } from "../workflow/value.js";
import type { StepRunner } from "./host.js";
import { inWorkspace } from "./in-workspace.js";
import { blockedHostNotes, programProblem } from "./program-problem.js";

const DEFAULT_TIMEOUT_SECONDS = 300;
/** Linux refuses to start a program with a longer variable. */
const MAX_VARIABLE_BYTES = 128_000;

export const runShell: StepRunner<ShellStep> = (step, context, host) => {
  const script = step.run.bind(context.scope);
  const env = variablesOf(step, context.scope);
  const timeoutSeconds = step.timeout ?? DEFAULT_TIMEOUT_SECONDS;
  return inWorkspace(step, context, host, async ({ program }) => {
    const ran = await host.box.shell({
      ...program,
      env: { ...program.env, ...env },
      script,
      timeoutSeconds,
      maxOutputBytes: MAX_OUTPUT_BYTES,
    });
    return outcomeOf(step, ran, timeoutSeconds);
  });
};

function variablesOf(step: ShellStep, scope: Scope): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, template] of step.env) {
    const value = template.evaluate(scope);
    const fault =
      typeof value !== "string"
        ? `is not text${isList(value) || isMapping(value) ? " (the `to_json` filter makes it so)" : ""}`
        : value.includes("\0")
          ? "holds a NUL character"
          : Buffer.byteLength(value) > MAX_VARIABLE_BYTES && `is over the limit of ${MAX_VARIABLE_BYTES} bytes`;
    if (fault) {
      const message = `The variable ${name} of step "${step.id}" ${fault}.`;
      throw new ProblemError({
        code: "shell.bad-env",
        message,
        next: 'Write the value in `run` instead, as "{{ … }}".',
      });
    }
    env[name] = value as string;
  }
  return env;
}

function outcomeOf(step: ShellStep, ran: ProgramResult, timeoutSeconds: number): Outcome {
  const stdout = ran.stdout.replace(/\r\n?/g, "\n");
  const output =
    ran.ended === "timeout"
      ? mapping({ exit_code: -1n, stdout: "", stderr: "timeout" })
      : mapping({ exit_code: BigInt(ran.exitCode), stdout, stderr: ran.stderr.replace(/\r\n?/g, "\n") });
  const more = { notes: blockedHostNotes(ran.blockedHosts) };
  const problem = programProblem(`Step "${step.id}"`, ran, timeoutSeconds);
  if (problem) return failed(problem, output, more);
  if (!step.json) return completed(output, more);
  try {
    return completed(new Map(output).set("data", parseJson(stdout)), more);
  } catch (error) {
    const message = `Step "${step.id}" has \`output_format: json\`, but what it printed is not JSON.`;
    const next = "Make it print one JSON value on stdout, and everything else on stderr.";
    return failed({ code: "shell.bad-json", message, next, detail: problemOf(error).message }, output, more);
  }
}
