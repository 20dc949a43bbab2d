import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants, readFileSync, readlinkSync, realpathSync } from "node:fs";
import type { ShellProgram } from "./box.js";
import { Output } from "./output.js";
import type { Pipe } from "./pipe.js";
import { commandFor } from "./resident-script.js";
import { exitOf, type Start, type Started } from "./start.js";

/** A shell gives this plus the signal's number for a child that a signal ended. */
const SIGNALLED = 128;

/** A `/bin/sh` in a process group of its own, which runs one script after another, each in a subshell. */
export class ResidentShell {
  private report?: (exitCode: number) => void;
  /** Before an exit code, the shell names the signal that ended the subshell, if one did. */
  private namedSignal = false;
  private ownExitCode?: number;

  private constructor(
    private readonly child: ChildProcess,
    readonly group: number,
  ) {
    const lines = new Output(Number.POSITIVE_INFINITY, (line) => this.hear(line));
    child.stdout?.on("data", (chunk: Buffer) => lines.add(chunk));
    child.stdin?.on("error", () => {}).write("exec 3<&2 2>&1\n");
    void exitOf(child).then((exitCode) => {
      this.ownExitCode = exitCode;
      this.report?.(exitCode);
    });
  }

  static async start(cwd: string, env: Start["env"], input: number | undefined): Promise<ResidentShell> {
    // Only the first three descriptors are made blocking for a child, so the scripts' input goes in as the third.
    const child = spawn("/bin/sh", ["-s"], { cwd, env, detached: true, stdio: ["pipe", "pipe", input ?? "ignore"] });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    return new ResidentShell(child, child.pid);
  }

  /** False once it has ended, or a step has replaced its folder or left the scripts' input non-blocking. */
  isAsNew(cwd: string): boolean {
    if (this.ownExitCode !== undefined) return false;
    try {
      const [, flags] = /flags:\s*(\d+)/.exec(readFileSync(`/proc/${this.group}/fdinfo/3`, "utf8")) ?? [];
      const blocks = (Number(`0o${flags}`) & constants.O_NONBLOCK) === 0;
      return blocks && readlinkSync(`/proc/${this.group}/cwd`) === realpathSync.native(cwd);
    } catch {
      return false;
    }
  }

  run(program: ShellProgram, pipes: Pipe[]): Started {
    const [stdout = "", stderr = ""] = pipes.map(({ writer }) => `/proc/${process.pid}/fd/${writer}`);
    const exited = new Promise<number>((done) => {
      this.report = done;
      if (this.ownExitCode !== undefined) done(this.ownExitCode);
    });
    this.child.stdin?.write(commandFor(program, stdout, stderr));
    return { group: this.group, pipes, sockets: [], exited };
  }

  /** What its scripts left running lives on. */
  close(): void {
    this.child.stdin?.destroy();
  }

  private hear(line: string): void {
    const code = Number.parseInt(line, 10);
    if (!Number.isNaN(code)) this.report?.(this.namedSignal && code > SIGNALLED ? SIGNALLED - code : code);
    this.namedSignal = Number.isNaN(code);
  }
}
