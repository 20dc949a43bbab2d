import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { Pipe } from "./pipe.js";

export interface Start {
  argv: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Readonly<Record<string, string | undefined>>;
  /** Text to read, or an open file descriptor. Without it, the program reads nothing. */
  stdin?: string | number;
  /** Receives the id of the new process group. */
  onStart?: (group: number) => void;
}

export interface StartedProcess {
  group: number;
  /** Gives the exit code. */
  exited: Promise<number>;
  /** stdout and stderr. */
  pipes?: Pipe[];
  /** The same, where there are no real pipes. */
  sockets: Readable[];
}

/** Starts a program in a process group of its own. */
export async function startProcess({
  argv: [program = "", ...args],
  cwd,
  env,
  stdin,
  onStart,
}: Start): Promise<StartedProcess> {
  const pipes = Pipe.available ? await Pipe.take(2) : undefined;
  const input = typeof stdin === "string" ? "pipe" : (stdin ?? "ignore");
  const outputs = pipes?.map(({ writer }) => writer) ?? (["pipe", "pipe"] as const);
  try {
    const child = spawn(program, args, { cwd, env, detached: true, stdio: [input, ...outputs] });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    onStart?.(child.pid);
    // A program may exit without reading its input.
    child.stdin?.on("error", () => {}).end(stdin);
    const sockets = [child.stdout, child.stderr].filter((stream) => stream !== null);
    return { group: child.pid, exited: exitOf(child), pipes, sockets };
  } catch (error) {
    for (const pipe of pipes ?? []) pipe.closeWriter().release();
    throw error;
  }
}

function exitOf(child: ChildProcess): Promise<number> {
  return new Promise((done) =>
    child.once("exit", (code, killedBy) => done(code ?? -constants.signals[killedBy ?? "SIGKILL"])),
  );
}

export function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // The group has already gone.
  }
}
