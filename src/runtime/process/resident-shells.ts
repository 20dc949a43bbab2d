import { existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { allLeft, newestPid } from "./births.js";
import type { ShellProgram } from "./box.js";
import { Pipe } from "./pipe.js";
import { type ProcessRequest, type ProcessResult, runProcess } from "./process.js";
import { suitsResident } from "./resident-script.js";
import { ResidentShell } from "./resident-shell.js";
import type { Start } from "./start.js";

/** A short run has too little to gain. */
const SCRIPTS_BEFORE_RESIDENTS = 16;

/**
 * Forking Node and starting a shell cost many times what a short script does. So a long run keeps its shells, and
 * each forks itself for the next script. A shell is kept only while it is alone in its process group, so that ending
 * a script's group never ends what an earlier script left running.
 */
export class ResidentShells {
  private scripts = 0;
  private usable?: boolean;
  private readonly idle: ResidentShell[] = [];

  constructor(
    private readonly folder: string,
    private readonly env: Start["env"],
    private readonly input: number | undefined,
  ) {}

  takes(program: ShellProgram): boolean {
    if (program.folder !== this.folder || ++this.scripts <= SCRIPTS_BEFORE_RESIDENTS) return false;
    this.usable ??= canKeepShells();
    return this.usable && suitsResident(program);
  }

  async run(program: ShellProgram, request: ProcessRequest): Promise<ProcessResult> {
    let shell: ResidentShell | undefined;
    let since = 0;
    const result = await runProcess(request, async () => {
      shell = this.idle.pop();
      if (!shell?.isAsNew(this.folder)) {
        shell?.close();
        shell = await ResidentShell.start(this.folder, this.env, this.input);
      }
      const pipes = await Pipe.take(2);
      request.onStart?.(shell.group);
      since = newestPid();
      return shell.run(program, pipes);
    });
    if (shell && !result.ended && allLeft(shell.group, since)) this.idle.push(shell);
    else shell?.close();
    return result;
  }

  close(): void {
    for (const shell of this.idle.splice(0)) shell.close();
  }
}

/**
 * Only dash words its errors in a function as it does outside. It must reach this process's pipes, which it cannot
 * where /proc is another namespace's, or Node has file capabilities. A /proc mounted with `subset=pid` does not tell
 * the newest process id.
 */
function canKeepShells(): boolean {
  return (
    Pipe.available &&
    existsSync("/proc/loadavg") &&
    realpathSync("/bin/sh").endsWith("/dash") &&
    readlinkSync("/proc/self") === String(process.pid) &&
    statSync("/proc/self/fd").uid === process.getuid?.()
  );
}
