import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import type { ProgramResult } from "./box.js";
import { Output } from "./process-output.js";
import { Pipe } from "./process-pipe.js";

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

interface Launched {
  group: number;
  /** Gives the exit code. */
  exited: Promise<number>;
  /** stdout and stderr, where there are no real pipes. */
  sockets?: Readable[];
}

export type ProcessResult = Omit<ProgramResult, "blockedHosts">;

/** The time that a group has to clean up between SIGTERM and SIGKILL. */
const TERM_GRACE_MS = 2000;
/** How long a background child may hold the output open after the program itself has exited. */
const PIPE_GRACE_MS = 3000;
/** Most programs have ended by now, and so never need streams, timers or listeners. */
const BRIEF_MS = 5;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Runs a program in a process group of its own. A timeout, too much output or the signal ends the whole group; a
 * normal exit leaves background children alone, as a shell does. A program that cannot start gives the shell's exit
 * codes: 127 when it is missing, else 126.
 */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  if (request.signal.aborted) return { exitCode: -constants.signals.SIGTERM, stdout: "", stderr: "", ended: "signal" };
  const pipes = await Pipe.pair();
  let launched: Launched;
  try {
    launched = await launch(request, pipes);
  } catch (error) {
    for (const pipe of pipes ?? []) pipe.closeWriter().release();
    return notStarted(request.argv[0] ?? "", error as NodeJS.ErrnoException);
  }
  request.onStart?.(launched.group);
  return supervise(launched, pipes, request);
}

async function launch(
  { argv: [program = "", ...args], cwd, env, stdin }: ProcessRequest,
  pipes?: readonly Pipe[],
): Promise<Launched> {
  const input = typeof stdin === "string" ? "pipe" : (stdin ?? "ignore");
  const outputs = pipes?.map(({ writer }) => writer) ?? (["pipe", "pipe"] as const);
  const child = spawn(program, args, { cwd, env, detached: true, stdio: [input, ...outputs] });
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  // A program may exit without reading its input.
  child.stdin?.on("error", () => {}).end(stdin);
  const exited = new Promise<number>((done) =>
    child.once("exit", (code, killedBy) => done(code ?? -constants.signals[killedBy ?? "SIGKILL"])),
  );
  return { group: child.pid, exited, sockets: [child.stdout, child.stderr].filter((stream) => stream !== null) };
}

async function supervise(
  { group, exited, sockets = [] }: Launched,
  pipes: Pipe[] | undefined,
  request: ProcessRequest,
): Promise<ProcessResult> {
  const { signal, timeoutSeconds, maxOutputBytes, onLine } = request;
  const outputs = [new Output(maxOutputBytes, onLine), new Output(maxOutputBytes)] as const;
  let ended: ProcessResult["ended"];
  let deadline: NodeJS.Timeout | undefined;
  const end = (why: ProcessResult["ended"]): void => {
    if (ended) return;
    ended = why;
    signalGroup(group, why === "output" ? "SIGKILL" : "SIGTERM");
    deadline = setTimeout(() => signalGroup(group, "SIGKILL"), TERM_GRACE_MS);
  };
  const abort = (): void => end("signal");
  const receiver =
    (index: number) =>
    (chunk: Buffer): unknown =>
      outputs[index]?.add(chunk) || end("output");

  let streams: Readable[] | undefined;
  let timeout: NodeJS.Timeout | undefined;
  const watch = (): Readable[] => {
    streams = pipes?.map((pipe) => pipe.stream()) ?? sockets;
    for (const [index, stream] of streams.entries()) stream.on("data", receiver(index));
    const limit = Math.min((timeoutSeconds ?? Number.POSITIVE_INFINITY) * 1000, LONGEST_TIMER_MS);
    timeout = setTimeout(() => end("timeout"), limit);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    return streams;
  };
  const brief = pipes ? setTimeout(watch, BRIEF_MS) : void watch();

  const exitCode = await exited;
  for (const pipe of pipes ?? []) pipe.closeWriter();
  clearTimeout(brief);
  if (!streams && pipes?.every((pipe, index) => pipe.drain(receiver(index)))) {
    for (const pipe of pipes) pipe.release();
  } else {
    const open = streams ?? watch();
    clearTimeout(timeout);
    await readToEnd(open);
    signal.removeEventListener("abort", abort);
  }
  clearTimeout(deadline);
  if (ended) signalGroup(group, "SIGKILL");
  return { exitCode, stdout: outputs[0].end(), stderr: outputs[1].end(), ...(ended && { ended }) };
}

async function readToEnd(streams: readonly Readable[]): Promise<void> {
  const letGo = (): void => {
    for (const stream of streams) stream.destroy();
  };
  // The immediate lets one more poll read what is in the pipes, however late the timer fires.
  const patience = setTimeout(() => setImmediate(letGo), PIPE_GRACE_MS);
  await Promise.all(streams.map((stream) => stream.destroyed || once(stream, "close")));
  clearTimeout(patience);
}

function signalGroup(group: number, signal: NodeJS.Signals): void {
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
