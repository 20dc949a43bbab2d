import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { getSystemErrorMap, stripVTControlCharacters } from "node:util";
import type { ProgramResult } from "./box.js";
import { Output } from "./output.js";
import { type Start, type StartedProcess, signalGroup, startProcess } from "./start.js";

export interface ProcessRequest extends Start {
  timeoutSeconds?: number;
  /** Of each stream; with `onLine`, of each line of stdout. */
  maxOutputBytes: number;
  onLine?: (line: string) => void;
  signal: AbortSignal;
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
  let started: StartedProcess;
  try {
    started = await startProcess(request);
  } catch (error) {
    return notStarted(request.argv[0] ?? "", error as NodeJS.ErrnoException);
  }
  return supervise(started, request);
}

async function supervise(
  { group, exited, pipes, sockets }: StartedProcess,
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
  // What a program printed ends up in comments and prompts, where colour codes are only noise.
  const [stdout = "", stderr = ""] = outputs.map((output) => stripVTControlCharacters(output.end()));
  return { exitCode, stdout, stderr, ...(ended && { ended }) };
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

function notStarted(program: string, error: NodeJS.ErrnoException): ProcessResult {
  const reason = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
  return { exitCode: error.code === "ENOENT" ? 127 : 126, stdout: "", stderr: `${program}: ${reason}\n` };
}
