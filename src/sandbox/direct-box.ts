import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Box, Program, ProgramResult, ShellProgram } from "./box.js";
import { runProcess } from "./process.js";

export interface DirectBoxOptions {
  /** The environment of every program. */
  env: Readonly<Record<string, string | undefined>>;
}

/** Linux refuses a single argument of 128 KiB. */
const LONGEST_ARGUMENT = 100_000;

/** Runs programs with no sandbox: mounts, `readOnly` and network rules have no effect. */
export function createDirectBox({ env }: DirectBoxOptions): Box {
  const base = { ...env };
  const run = async (program: Program): Promise<ProgramResult> => ({
    ...(await runProcess({ ...program, cwd: program.folder, env: { ...base, ...program.env } })),
    blockedHosts: [],
  });
  const shell = async (program: ShellProgram): Promise<ProgramResult> => {
    const { script } = program;
    if (Buffer.byteLength(script) < LONGEST_ARGUMENT) return run({ ...program, argv: ["/bin/sh", "-c", script] });
    const folder = mkdtempSync(join(tmpdir(), "towpath-script-"));
    try {
      writeFileSync(join(folder, "step.sh"), script);
      return await run({ ...program, argv: ["/bin/sh", join(folder, "step.sh")] });
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  };
  return { sealed: false, prepare: async () => {}, run, shell, close: async () => {} };
}
