import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { JobLog } from "./job-log.js";
import { killTree, signal } from "./process-tree.js";

export class ProcessFailure extends Error {
  readonly exitCode: number | null;

  constructor(exitCode: number | null, killedBy: string | null) {
    super(`Process completed with ${killedBy ?? `exit code ${exitCode}`}.`);
    this.exitCode = exitCode;
  }
}

/** The processes of one job: the current step's, and those that earlier steps left in the background. */
export class JobProcesses {
  readonly #log: JobLog;
  readonly #graceMs: [number, number];
  readonly #groups: number[] = [];
  #child: ChildProcess | undefined;

  constructor(log: JobLog, graceMs: [number, number]) {
    this.#log = log;
    this.#graceMs = graceMs;
  }

  async run([program = "", ...args]: string[], cwd: string, env: Record<string, string>): Promise<void> {
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.#child = child;
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input, crlfDelay: Infinity }).on("line", (line) => this.#log.output(line));
    }
    const closed = new Promise((done) => child.once("close", done));
    const [code, killedBy] = await once(child, "exit").finally(() => {
      this.#child = undefined;
    });
    // The id of an empty group is free for any other process to take, so it must not be kept for killing later.
    if (child.pid && signal(-child.pid, 0)) this.#groups.push(child.pid);
    // A process left in the background may hold the pipes open for ever.
    await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
    child.stdout.destroy();
    child.stderr.destroy();
    if (code !== 0) throw new ProcessFailure(code, killedBy);
  }

  /** SIGINT, then SIGTERM, then a kill, as GitHub's runner ends a step. */
  interrupt(): void {
    const child = this.#child;
    const pid = child?.pid;
    if (!child || !pid) return;
    const [first, second] = this.#graceMs;
    signal(pid, "SIGINT");
    const timers = [setTimeout(() => signal(pid, "SIGTERM"), first), setTimeout(() => killTree(pid), first + second)];
    child.once("exit", () => timers.forEach(clearTimeout));
  }

  killCurrent(): void {
    if (this.#child?.pid) killTree(this.#child.pid);
  }

  killBackground(): void {
    for (const group of this.#groups) signal(-group, "SIGKILL");
  }
}
