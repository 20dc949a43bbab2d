import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Box, Program, ProgramResult, ShellProgram } from "./box.js";
import { OrphanKiller } from "./orphan-killer.js";
import { runProcess } from "./process.js";
import { scratchFolder } from "./scratch-folder.js";
import type { Start } from "./start.js";

export interface DirectBoxOptions {
  /** The environment of every program. */
  env: Readonly<Record<string, string | undefined>>;
  /** A file descriptor that shell scripts read from. Without it they read nothing. */
  shellInput?: number;
}

/** Linux refuses a single argument of 128 KiB. */
const LONGEST_ARGUMENT = 100_000;

/** Runs programs with no sandbox: mounts, `readOnly` and network rules have no effect. */
export function createDirectBox({ env, shellInput }: DirectBoxOptions): Box {
  const base = { ...env };
  const orphanKiller = new OrphanKiller();
  const run = async (program: Omit<Program, "stdin"> & Pick<Start, "stdin">): Promise<ProgramResult> => {
    const tmp = program.userFolders && { TMPDIR: program.userFolders.tmp };
    const result = await orphanKiller.guard((onStart) =>
      runProcess({ ...program, cwd: program.folder, env: { ...base, ...tmp, ...program.env }, onStart }),
    );
    return { ...result, blockedHosts: [] };
  };
  const shell = async (program: ShellProgram): Promise<ProgramResult> => {
    const { script } = program;
    const sh = (args: string[]): Promise<ProgramResult> =>
      run({ ...program, argv: ["/bin/sh", ...args], stdin: shellInput });
    if (Buffer.byteLength(script) < LONGEST_ARGUMENT) return sh(["-c", script]);
    const folder = scratchFolder("script");
    try {
      writeFileSync(join(folder, "step.sh"), script);
      return await sh([join(folder, "step.sh")]);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  };
  return { sandboxed: false, prepare: async () => {}, run, shell, close: async () => orphanKiller.close() };
}
