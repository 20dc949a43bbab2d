import { type ChildProcess, fork } from "node:child_process";
import { readlinkSync, statSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { quote } from "shlex";
import { Output } from "./process-output.js";
import { Pipe } from "./process-pipe.js";
import { exitOf, type Start, type Started, signalGroup, startProcess } from "./process-start.js";

/** A shell is waiting or, with an exit code, has ended. */
export interface News {
  pid: number;
  exitCode?: number;
}

/** A short run would not win back the time that a second Node takes to start. */
const SCRIPTS_BEFORE_LAUNCHER = 16;
/** These keep the launcher's memory, and so each of its forks, small. */
const NODE_FLAGS = ["--max-semi-space-size=1", "--single-threaded", "--no-opt", "--no-maglev"];

/**
 * Node stands still while it forks, for longer the more memory it has. So in a long run a second, small Node forks
 * shells ahead of need, and a script starts when one of them is told to replace itself with the real command. That
 * gives the same process, group and descriptors as a direct start, which a script gets whenever no shell is waiting.
 */
export class Launcher {
  private scripts = 0;
  /** Of the waiting shells: the smallest that the first scripts had, since a step's own `env` adds to the usual one. */
  private env: Start["env"] = {};
  private process?: { child: ChildProcess; exited: Promise<unknown> };
  private readonly waiting = new Set<number>();
  private readonly running = new Map<number, (exitCode: number) => void>();

  /** It serves the scripts that run in `folder` and read this process's standard input. */
  constructor(
    private readonly entry: string,
    private readonly folder: string,
  ) {}

  async start(request: Start): Promise<Started> {
    if (request.cwd !== this.folder || request.stdin !== 0) return startProcess(request);
    if (++this.scripts <= SCRIPTS_BEFORE_LAUNCHER) {
      if (this.scripts === 1 || sizeOf(request.env) <= sizeOf(this.env)) this.env = request.env;
      if (this.scripts === SCRIPTS_BEFORE_LAUNCHER && canShareDescriptors()) this.launch(this.env);
    }
    return (this.canServe(request) && this.handOver(request, await Pipe.take(2))) || startProcess(request);
  }

  async close(): Promise<void> {
    if (this.process?.child.connected) this.process.child.disconnect();
    await this.process?.exited;
  }

  /** A shell that began with a variable may show its effect, and drops a NUL from a command where a direct start refuses it. */
  private canServe({ argv, env }: Start): boolean {
    const hasAll = (): boolean => Object.keys(this.env).every((name) => name in env);
    return this.waiting.size > 0 && hasAll() && !argv.some((word) => word.includes("\0"));
  }

  private launch(env: Start["env"]): void {
    const child = fork(this.entry, {
      cwd: this.folder,
      env: { PATH: env.PATH, TMPDIR: env.TMPDIR },
      // So that Ctrl-C does not reach it.
      detached: true,
      stdio: ["inherit", "pipe", "ignore", "ipc"],
      execArgv: NODE_FLAGS,
    }).on("error", () => {});
    if (child.pid === undefined) return;
    child.send(env);
    const lines = new Output(Number.POSITIVE_INFINITY, (line) => {
      for (const news of JSON.parse(line) as News[]) this.hear(news);
    });
    child.stdout?.on("data", (chunk: Buffer) => lines.add(chunk));
    const exited = exitOf(child).then(() => {
      this.waiting.clear();
      // Nobody is left to tell how these end.
      for (const pid of this.running.keys()) {
        signalGroup(pid, "SIGKILL");
        this.hear({ pid, exitCode: -constants.signals.SIGKILL });
      }
    });
    this.process = { child, exited };
  }

  private hear({ pid, exitCode }: News): void {
    if (exitCode === undefined) this.waiting.add(pid);
    else {
      this.waiting.delete(pid);
      this.running.get(pid)?.(exitCode);
      this.running.delete(pid);
    }
  }

  private handOver({ argv, env, onStart }: Start, pipes: Pipe[]): Started | undefined {
    const [stdout, stderr] = pipes.map(({ writer }) => `/proc/${process.pid}/fd/${writer}`);
    const own = Object.keys(env).filter((name) => env[name] !== this.env[name]);
    // With `command`, a name that the shell keeps to itself, such as PPID, does not end it.
    const exports = own.map((name) => `command export ${quote(`${name}=${env[name]}`)}; `).join("");
    const command = `${exports}exec ${argv.map(quote).join(" ")} <&3 3<&- >${stdout} 2>${stderr}\n`;
    for (const group of this.waiting) {
      this.waiting.delete(group);
      onStart?.(group);
      try {
        writeFileSync(`/proc/${group}/fd/0`, command);
      } catch {
        // Somebody has killed this one.
        continue;
      }
      return { group, pipes, sockets: [], exited: new Promise((done) => this.running.set(group, done)) };
    }
    for (const pipe of pipes) pipe.closeWriter().release();
    return undefined;
  }
}

function sizeOf(env: Start["env"]): number {
  return Object.keys(env).length;
}

/** Not where /proc is another namespace's, nor for a Node with file capabilities, whose descriptors are closed to others. */
function canShareDescriptors(): boolean {
  return (
    Pipe.available &&
    readlinkSync("/proc/self") === String(process.pid) &&
    statSync("/proc/self/fd").uid === process.getuid?.()
  );
}
