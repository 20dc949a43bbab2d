import { completed, failed, type Outcome, type VisitContext } from "../engine/performer.js";
import { ProblemError, problemOf } from "../problem.js";
import { MAX_OUTPUT_BYTES, type ProgramResult, type ShellProgram } from "../runtime/process/box.js";
import { blankable, convert, flag, mapOf, oneOf, optional, required } from "../workflow/format/fields.js";
import { script, template } from "../workflow/format/template-fields.js";
import { parseJson } from "../workflow/json.js";
import type { WorkBase } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import type { Scope, Script, Template } from "../workflow/scope.js";
import { isList, isMapping, mapping } from "../workflow/value.js";
import type { StepHost } from "./host.js";
import { inSetUpWorkspace, isCheck, type StepWorkspace } from "./in-workspace.js";
import { describeBlockedHosts, findProgramProblem } from "./program-problem.js";
import { defineStepType } from "./step-type.js";
import { buildWorkFields, WORK_KEYS } from "./work-keys.js";

const DEFAULT_TIMEOUT_SECONDS = 300;
/** Linux refuses to start a program with a longer variable. */
const MAX_VARIABLE_BYTES = 128_000;
const TEST_COMMAND = /\bconfig\.test\b/;
const ONLY_TEST_COMMAND = /^\s*\{\{\s*config\.test\s*\}\}\s*$/;

interface ShellStep extends WorkBase {
  run: Script;
  env: ReadonlyMap<string, Template>;
  json: boolean;
  runsTests: boolean;
}

const environment = convert(mapOf(template), (variables, site) => {
  for (const name of variables.keys()) {
    if (!/^[A-Za-z_]\w*$/.test(name))
      site.lint(`cannot set "${name}": use letters, digits and "_", and no digit first.`);
    else if (name.toUpperCase() === "SPECKIT_WORKFLOW_DIR") site.lint(`cannot set "${name}", which is reserved.`);
  }
  return variables;
});

export const shellStep = defineStepType({
  name: "shell",
  traits: { cost: "low", timed: true },
  keys: {
    run: required(script, "The script for /bin/sh."),
    env: blankable(environment, "Environment variables for the script."),
    strict: optional(flag, "Forbid {{ in run."),
    output_format: blankable(oneOf("json"), "Parse standard output into output.data."),
    ...WORK_KEYS,
  },
  build: (values, site) => {
    const { run, env = new Map(), strict, output_format } = values;
    if (strict && run.source.includes("{{"))
      site.at("run").lint('holds {{, which "strict" forbids. Pass the value through "env".');
    const runsTests = TEST_COMMAND.test(run.source);
    return { run, env, runsTests, json: output_format === "json", ...buildWorkFields(values, site) };
  },
  run: runShell,
  describeInputs: (step, scope) =>
    isCheck(step) ? [step.run.bind(scope), mapping(evaluateVariables(step, scope))] : undefined,
  describeCode: ({ id, env, run }) => {
    const variables = [...env].map(([name, value]) => `${name}=${renderValue(value.source)}`);
    return { title: `Shell step "${id}"`, code: [...variables, run.source].join("\n") };
  },
});

async function runShell(step: ShellStep, context: VisitContext, host: StepHost): Promise<Outcome> {
  const isProjectCheck = isCheck(step) && !step.json && ONLY_TEST_COMMAND.test(step.run.source);
  if (isProjectCheck && host.config.checks === "ci" && host.readCi) {
    const { checkByCi } = await import("./checks/ci-check.js");
    return checkByCi(step, context, host, host.readCi);
  }
  const script = step.run.bind(context.scope);
  const env = evaluateVariables(step, context.scope);
  const timeoutSeconds = step.timeout ?? DEFAULT_TIMEOUT_SECONDS;
  const toOutcome = (ran: ProgramResult): Outcome => buildOutcome(step, ran, timeoutSeconds);
  const toProgram = ({ program }: StepWorkspace): ShellProgram => ({
    ...program,
    env: { ...program.env, ...env },
    script,
    timeoutSeconds,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  });
  if (isProjectCheck) {
    const { runCheck } = await import("./checks/run-check.js");
    return runCheck(step, context, host, { toProgram, toOutcome });
  }
  return inSetUpWorkspace(step, context, host, async (workspace) =>
    toOutcome(await host.box.shell(toProgram(workspace))),
  );
}

function evaluateVariables(step: ShellStep, scope: Scope): Record<string, string> {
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

function buildOutcome(step: ShellStep, ran: ProgramResult, timeoutSeconds: number): Outcome {
  const stdout = ran.stdout.replace(/\r\n?/g, "\n");
  const output =
    ran.ended === "timeout"
      ? mapping({ exit_code: -1n, stdout: "", stderr: "timeout" })
      : mapping({ exit_code: BigInt(ran.exitCode), stdout, stderr: ran.stderr.replace(/\r\n?/g, "\n") });
  const more = { notes: describeBlockedHosts(ran.blockedHosts) };
  const problem = findProgramProblem(`Step "${step.name ?? step.id}"`, ran, timeoutSeconds);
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
