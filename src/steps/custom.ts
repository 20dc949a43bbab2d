import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { failed, type Outcome } from "../engine/performer.js";
import { ProblemError } from "../problem.js";
import { MAX_OUTPUT_BYTES, type ProgramResult } from "../runtime/process/box.js";
import { parseJson } from "../workflow/json.js";
import type { CustomStep } from "../workflow/model.js";
import { isMapping, toPlain } from "../workflow/value.js";
import { RESULT_MARK, RUNNER, type RunnerRequest } from "./custom-runner.js";
import type { StepContext } from "./custom-types.js";
import type { StepRunner } from "./host.js";
import { inSetUpWorkspace } from "./in-workspace.js";
import { describeBlockedHosts, findProgramProblem } from "./program-problem.js";

const DEFAULT_TIMEOUT_SECONDS = 300;
const STEP_PACKAGE = /^\.specify\/workflows\/steps\/[^/]+/;

export const runCustom: StepRunner<CustomStep> = async (step, context, host) => {
  const config = step.config.evaluate(context.scope);
  const timeoutSeconds = (isMapping(config) && Number(config.get("timeout"))) || DEFAULT_TIMEOUT_SECONDS;
  if (host.rules.read(step.entry) === undefined) {
    const message = `The step type "${step.type}" is no longer installed: ${step.entry} is missing.`;
    throw new ProblemError({ code: "custom.missing", message, next: "Install it again." });
  }
  // Node imports files by their real paths.
  const folder = realpathSync(join(host.rulesFolder, STEP_PACKAGE.exec(step.entry)?.[0] ?? dirname(step.entry)));
  const entry = pathToFileURL(realpathSync(join(host.rulesFolder, step.entry))).href;
  const stripped = await stripTypes(folder);
  return inSetUpWorkspace(step, context, host, async ({ program }) => {
    const given: StepContext = {
      runId: context.run.state.start.runId,
      stepId: step.id,
      projectRoot: program.folder,
      workflowDir: program.env.SPECKIT_WORKFLOW_DIR ?? "",
      inputs: toPlain(context.scope.inputs) as StepContext["inputs"],
      item: toPlain(context.scope.roots.get("item") ?? null),
    };
    const ran = await host.box.run({
      ...program,
      argv: [process.execPath, "--input-type=module", "--eval", RUNNER],
      stdin: JSON.stringify({ entry, stripped, config: toPlain(config), context: given } satisfies RunnerRequest),
      mounts: [...program.mounts, ...[folder, process.execPath].map((path) => ({ path, writable: false }))],
      timeoutSeconds,
      maxOutputBytes: MAX_OUTPUT_BYTES,
    });
    const problem = findProgramProblem(`Step "${step.name ?? step.id}"`, ran, timeoutSeconds);
    return problem ? failed(problem) : buildOutcome(step, ran);
  });
};

/** Node 20 cannot run TypeScript. Only text is read and changed here; nothing of the package runs in this process. */
async function stripTypes(folder: string): Promise<Record<string, string>> {
  const stripped: Record<string, string> = {};
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name);
    if (!entry.isFile() || !/(?<!\.d)\.m?ts$/.test(file) || file.includes("/node_modules/", folder.length)) continue;
    const { transform } = await import("sucrase");
    try {
      const options = { disableESTransforms: true, filePath: file };
      stripped[pathToFileURL(file).href] = transform(readFileSync(file, "utf8"), {
        transforms: ["typescript"],
        ...options,
      }).code;
    } catch (error) {
      throw new ProblemError({
        code: "custom.syntax",
        message: (error as Error).message,
        next: "Fix the step's code.",
      });
    }
  }
  return stripped;
}

function buildOutcome(step: CustomStep, ran: ProgramResult): Outcome {
  const [printed, line] = ran.stdout.split(RESULT_MARK);
  const detail = `${printed}${ran.stderr}`.slice(-3000).trim() || undefined;
  const more = { notes: describeBlockedHosts(ran.blockedHosts) };
  const result = line === undefined ? null : parseJson(line.slice(0, line.indexOf("\n")));
  const fields = isMapping(result) ? result : undefined;
  const output = fields?.get("output") ?? new Map();
  const error = fields?.get("error");
  const status = fields?.get("status") ?? (error ? "failed" : "completed");
  const strange = [...(fields?.keys() ?? [])].some((key) => !["status", "output", "error"].includes(key));
  if (
    !fields ||
    strange ||
    !isMapping(output) ||
    (status !== "completed" && status !== "skipped" && status !== "failed")
  ) {
    const message = `The step type "${step.type}" did not return a valid result.`;
    const next =
      "Return an object with only `output` (an object), `status` (completed, skipped or failed) and `error`.";
    return failed({ code: "custom.bad-result", message, next, detail }, new Map(), more);
  }
  if (status !== "failed") return { kind: "finished", result: { ...more, status, output } };
  const message = `Step "${step.name ?? step.id}" failed${error ? `: ${error}` : "."}`;
  return failed({ code: "custom.failed", message, next: "Fix what made it fail.", detail }, output, more);
}
