import { CONFIG_PATH } from "../config/config.js";
import { ProblemError } from "../problem.js";
import { type Box, MAX_OUTPUT_BYTES, type ShellProgram } from "../runtime/process/box.js";
import { findProgramProblem } from "./program-problem.js";

const TIMEOUT_SECONDS = 1800;

/** Runs one of the configuration's `setup` commands, which alone may reach the whole network. */
export async function runSetUp(
  box: Box,
  program: Pick<ShellProgram, "script" | "folder" | "env" | "mounts" | "signal">,
): Promise<void> {
  const ran = await box.shell({
    ...program,
    network: "open",
    timeoutSeconds: TIMEOUT_SECONDS,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  });
  const problem = findProgramProblem(`The set-up command \`${program.script}\``, ran, TIMEOUT_SECONDS);
  if (!problem) return;
  throw new ProblemError({
    ...problem,
    code: "setup.failed",
    next: `Mend \`setup\` in ${CONFIG_PATH}, or what it runs.`,
  });
}
