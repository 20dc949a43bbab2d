import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { getSystemErrorMap } from "node:util";
import type { ProgramResult } from "./box.js";
import { Output } from "./process-output.js";

export interface ProcessRequest {
  argv: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Readonly<Record<string, string | undefined>>;
  /** Text to read, or an open file descriptor. Without it, the program reads nothing. */
  stdin?: string | number;
  timeoutSeconds?: number;
  /** Of each stream; with `onLine`, of each line of stdout. */
  maxOutputBytes: number;
  onLine?: (line: string) => void;
  /** Receives the id of the new process group. */
  onStart?: (group: number) => void;
  signal: AbortSignal;
}

export type ProcessResult = Omit<ProgramResult, "blockedHosts">;

/** The time that a group has to clean up between SIGTERM and SIGKILL. */
const TERM_GRACE_MS = 2000;
/** How long a background child may hold the output open after the program itself has exited. */
const PIPE_GRACE_MS = 3000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Runs a program in a process group of its own. A timeout, too much output or the signal ends the whole group; a
 * normal exit leaves background children alone, as a shell does. A program that cannot start gives the shell's exit
 * codes: 127 when it is missing, else 126.
 */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  if (request.signal.aborted) return { exitCode: -constants.signals.SIGTERM, stdout: "", stderr: "", ended: "signal" };
  const { argv, cwd, env, stdin } = request;
  const [program = "", ...args] = argv;
  let child: ChildProcess;
  try {
    const input = typeof stdin === "string" ? "pipe" : (stdin ?? "ignore");
    child = spawn(program, args, { cwd, env, detached: true, stdio: [input, "pipe", "pipe"] });
  } catch (error) {
    return notStarted(program, error as NodeJS.ErrnoException);
  }
  if (child.pid === undefined) return notStarted(program, await new Promise((done) => child.once("error", done)));
  request.onStart?.(child.pid);
  // A program may exit without reading its input.
  child.stdin?.on("error", () => {}).end(stdin);
  return supervise(child, child.pid, request);
}

function supervise(child: ChildProcess, group: number, request: ProcessRequest): Promise<ProcessResult> {
  const { signal, timeoutSeconds, maxOutputBytes, onLine } = request;
  const stdout = new Output(maxOutputBytes, onLine);
  const stderr = new Output(maxOutputBytes);
  const timers: NodeJS.Timeout[] = [];
  let ended: ProcessResult["ended"];

  const end = (why: ProcessResult["ended"]): void => {
    if (ended) return;
    ended = why;
    signalGroup(group, why === "output" ? "SIGKILL" : "SIGTERM");
    timers.push(setTimeout(() => signalGroup(group, "SIGKILL"), TERM_GRACE_MS));
  };
  const abort = (): void => end("signal");
  signal.addEventListener("abort", abort);
  const limit = Math.min((timeoutSeconds ?? Number.POSITIVE_INFINITY) * 1000, LONGEST_TIMER_MS);
  const timeout = setTimeout(() => end("timeout"), limit);
  child.stdout?.on("data", (chunk: Buffer) => stdout.add(chunk) || end("output"));
  child.stderr?.on("data", (chunk: Buffer) => stderr.add(chunk) || end("output"));
  child.once("exit", () => {
    clearTimeout(timeout);
    const letGo = (): void => {
      child.stdout?.destroy();
      child.stderr?.destroy();
    };
    // The immediate lets one more poll read what is in the pipes, however late the timer fires.
    timers.push(setTimeout(() => setImmediate(letGo), PIPE_GRACE_MS));
  });

  return new Promise((done) => {
    child.once("close", (code, killedBy) => {
      if (ended) signalGroup(group, "SIGKILL");
      signal.removeEventListener("abort", abort);
      for (const timer of timers) clearTimeout(timer);
      const exitCode = code ?? -constants.signals[killedBy ?? "SIGKILL"];
      done({ exitCode, stdout: stdout.end(), stderr: stderr.end(), ...(ended && { ended }) });
    });
  });
}

export function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // The group has already gone.
  }
}

function notStarted(program: string, error: NodeJS.ErrnoException): ProcessResult {
  const reason = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
  return { exitCode: error.code === "ENOENT" ? 127 : 126, stdout: "", stderr: `${program}: ${reason}\n` };
}
