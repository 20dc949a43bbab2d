import { readdirSync } from "node:fs";
import { completed, failed } from "../../engine/performer.js";
import type { Problem } from "../../problem.js";
import { MAX_OUTPUT_BYTES } from "../../runtime/process/box.js";
import { renderValue } from "../../workflow/render.js";
import { type Mapping, mapping, type Value } from "../../workflow/value.js";
import type { StepRunner } from "../host.js";
import { inSetUpWorkspace } from "../in-workspace.js";
import { findProgramProblem } from "../program-problem.js";
import type { InitStep } from "./step-type.js";

const TIMEOUT_SECONDS = 600;
const COMMAND_NOT_FOUND = 127;

const NOT_INSTALLED: Problem = {
  code: "init.no-specify",
  message: "An `init` step needs Spec Kit's `specify` command, which was not found.",
  next: "Install it: `uv tool install specify-cli --from git+https://github.com/github/spec-kit.git`. On GitHub, put that under `setup` in the configuration.",
};

export const runInit: StepRunner<InitStep> = (step, context, host) => {
  const field = (name: string): Value => step.fields.get(name)?.evaluate(context.scope) ?? null;
  const flag = (name: string): boolean => /^(true|1|yes)$/i.test(renderValue(field(name)).trim());
  const project = field("project");
  const here = flag("here");
  const { agent, agents } = host.config;
  // Spec Kit knows nothing of an agent that the configuration defines by its command.
  const configured = agent && !agents[agent]?.command ? agent : null;
  const options = {
    integration: field("integration") || configured,
    integration_options: field("integration_options"),
    script: field("script"),
    preset: field("preset"),
  };
  const ignoresTools = field("ignore_agent_tools") === null || flag("ignore_agent_tools");
  const target = here ? "--here" : renderValue(project) || ".";

  return inSetUpWorkspace(step, context, host, async ({ program }) => {
    const present = target === "--here" || target === "." ? readdirSync(program.folder) : [];
    // A folder that holds only this run's own files counts as empty.
    const force = flag("force") || (present.length === 1 && present[0] === ".specify");
    const argv = [
      "init",
      here || !target.startsWith("-") ? target : `./${target}`,
      ...Object.entries(options).flatMap(([name, value]) =>
        value ? [`--${name.replace("_", "-")}`, renderValue(value)] : [],
      ),
      ...(ignoresTools ? ["--ignore-agent-tools"] : []),
      ...(force ? ["--force"] : []),
    ];
    const output = (exitCode: number, stdout: string, stderr: string): Mapping =>
      mapping({
        argv,
        project,
        here,
        ...options,
        force,
        ignore_agent_tools: ignoresTools,
        exit_code: BigInt(exitCode),
        stdout,
        stderr,
      });
    if (present.length > 0 && !force) {
      const message = `The folder ${program.folder} is not empty.`;
      return failed(
        { code: "init.not-empty", message, next: "Set `force: true` to merge into it." },
        output(1, "", message),
      );
    }
    const limits = { timeoutSeconds: TIMEOUT_SECONDS, maxOutputBytes: MAX_OUTPUT_BYTES };
    const ran = await host.box.run({ ...program, ...limits, argv: ["specify", ...argv] });
    const problem =
      ran.exitCode === COMMAND_NOT_FOUND ? NOT_INSTALLED : findProgramProblem("`specify init`", ran, TIMEOUT_SECONDS);
    const result = output(ran.exitCode, ran.stdout, ran.stderr);
    return problem ? failed(problem, result) : completed(result);
  });
};
