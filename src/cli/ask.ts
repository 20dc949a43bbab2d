import { isatty } from "node:tty";
import { harmless, tell } from "./terminal.js";

export function canAsk(): boolean {
  return isatty(0);
}

/** One line from the terminal. Undefined after Ctrl-C, Ctrl-D or the signal: none of them is an answer. */
export async function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  if (signal?.aborted || process.stdin.readableEnded) return undefined;
  const lines = createInterface({ input: process.stdin, output: process.stderr, signal });
  const answer = await new Promise<string | undefined>((done) => {
    lines.once("SIGINT", () => done(undefined)).once("close", () => done(undefined));
    lines.question(`${harmless(question)} `, (line) => done(line.trim()));
  });
  lines.close();
  if (answer === undefined) tell();
  return answer;
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(`${question} [y/N]`)) ?? "");
}
