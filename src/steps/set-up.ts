import { CONFIG_PATH } from "../config/config.js";
import { type Problem, ProblemError } from "../problem.js";
import type { Dependence } from "../runtime/folders/file-use.js";
import {
  type Box,
  MAX_OUTPUT_BYTES,
  type ProgramResult,
  type ShellProgram,
  type UserFolders,
} from "../runtime/process/box.js";
import { findProgramProblem } from "./program-problem.js";

const TIMEOUT_SECONDS = 1800;
const INTERRUPTED = { code: "run.interrupted", message: "The set-up was interrupted.", next: "Run the step again." };

export interface SetUpFailure {
  problem: Problem;
  ran: ProgramResult;
  /** No change to the work is likely to help, so no loop should go on trying. */
  needsPerson?: boolean;
}

/** A folder after the configuration's `setup` commands. */
export interface SetUpResult {
  userFolders?: UserFolders;
  failure?: SetUpFailure;
  /** Absent when no command ran. */
  dependsOn?: Dependence;
  /** Committed files that set-up changes. A check sees its version, and this folder the commit's. */
  rewritten?: string[];
}

/** Runs one of the configuration's `setup` commands. */
export async function runSetUp(
  box: Box,
  program: Omit<ShellProgram, "timeoutSeconds" | "maxOutputBytes">,
): Promise<{ ran: ProgramResult; problem?: Problem }> {
  const ran = await box.shell({ ...program, timeoutSeconds: TIMEOUT_SECONDS, maxOutputBytes: MAX_OUTPUT_BYTES });
  if (program.signal.aborted) throw new ProblemError(INTERRUPTED);
  const problem = findProgramProblem(`The set-up command \`${program.script}\``, ran, TIMEOUT_SECONDS);
  const next = `Fix \`setup\` in ${CONFIG_PATH}, or what it runs.`;
  return { ran, problem: problem && { ...problem, code: "setup.failed", next } };
}

export function describeSetUpFailure({ problem }: SetUpFailure): string {
  return [problem.message, problem.detail].filter(Boolean).join("\n");
}
