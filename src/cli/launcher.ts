import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Box, ProgramResult, ShellProgram } from "../sandbox/box.js";

/** Without a program, it stops the one with that id. */
export interface Order {
  id: number;
  program?: Omit<ShellProgram, "signal" | "onLine">;
}

/** Id 0 says that the launcher is ready. */
export interface Answer {
  id: number;
  result?: ProgramResult;
}

/** A short run would not win back the time that a second Node takes to start. */
const SCRIPTS_BEFORE_LAUNCHER = 16;

/**
 * Starting a program costs Node time in proportion to its own memory, which grows with a run. So a long run hands its
 * shell steps to a second Node that holds nothing but the same box, and each step then costs the same.
 */
export function withLauncher(box: Box, entry: string, env: NodeJS.ProcessEnv): Box {
  const waiting = new Map<number, { resolve(result: ProgramResult): void; reject(error: Error): void }>();
  let launcher: ChildProcess | undefined;
  let ready = false;
  let scripts = 0;

  const start = (): ChildProcess =>
    // Detached, so that Ctrl-C reaches this process alone. The flags keep its memory, and so each fork, small.
    fork(entry, {
      env,
      detached: true,
      stdio: ["inherit", "ignore", "inherit", "ipc"],
      execArgv: ["--max-semi-space-size=1", "--single-threaded"],
    })
      .on("message", ({ id, result }: Answer) => {
        ready = true;
        if (result) waiting.get(id)?.resolve(result);
      })
      .on("exit", () => {
        ready = false;
        for (const { reject } of waiting.values()) reject(new Error("the process that starts shell steps was killed"));
      });

  async function shell({ signal, ...program }: ShellProgram): Promise<ProgramResult> {
    const id = ++scripts;
    if (id === SCRIPTS_BEFORE_LAUNCHER) launcher = start();
    if (!ready || signal.aborted || program.onLine) return box.shell({ ...program, signal });
    const stop = (): unknown => launcher?.send({ id } satisfies Order);
    signal.addEventListener("abort", stop);
    try {
      return await new Promise((resolve, reject) => {
        waiting.set(id, { resolve, reject });
        launcher?.send({ id, program } satisfies Order);
      });
    } finally {
      waiting.delete(id);
      signal.removeEventListener("abort", stop);
    }
  }

  async function close(): Promise<void> {
    if (launcher?.connected) {
      launcher.disconnect();
      await once(launcher, "exit");
    }
    await box.close();
  }

  return { ...box, shell, close };
}
