import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { constants } from "node:os";
import { type Launched, type ProcessRequest, signalGroup } from "./process.js";
import type { Pipe } from "./process-pipe.js";

/**
 * Forks one child ahead, and prints its id, then its wait status. The child reads a request from descriptor 3 and
 * becomes that program. A shell could not do this: it has no process groups without a terminal, and cannot tell
 * `exit 137` from SIGKILL.
 */
const SERVER = String.raw`
open my $peer, "+<&=3" or exit 1;
while (defined(my $pid = fork)) {
  if ($pid) {
    setpgrp $pid, $pid;
    syswrite $peer, "$pid\n";
    waitpid $pid, 0;
    syswrite $peer, "$?\n" or exit;
    next;
  }
  setpgrp 0, 0;
  read $peer, my $length, 10 or exit;
  read($peer, my $request, $length) == $length or exit;
  my ($out, $err, $folder, $count, @rest) = split /\0/, $request, -1;
  my @argv = splice @rest, 0, $count;
  %ENV = @rest;
  open STDOUT, ">", $out and open STDERR, ">", $err and chdir $folder and exec { $argv[0] } @argv;
  my $code = $! == 2 ? 127 : 126;
  print STDERR "$argv[0]: \l$!\n";
  exit $code;
}`;

/**
 * Starts programs one after another from a small long-lived process. Node forks its whole address space for each
 * program, which costs twice what a short shell step does. This needs Linux and Perl; it is never `ready` without them.
 */
export class Forker {
  private readonly server: ChildProcess;
  private readonly peer: Socket;
  private readonly lines: string[] = [];
  private wake?: () => void;
  private state: "starting" | "ready" | "busy" | "gone" = "starting";

  constructor(path: string | undefined, stdin: number | undefined) {
    this.server = spawn("perl", ["-e", SERVER], {
      cwd: "/",
      env: { PATH: path },
      detached: true,
      stdio: [stdin ?? "ignore", "ignore", "ignore", "pipe"],
    });
    const gone = (): void => {
      this.state = "gone";
      this.wake?.();
    };
    this.server.on("error", gone).on("exit", gone).unref();
    this.peer = (this.server.stdio[3] as Socket).unref();
    // Each line comes from one short write, so none is ever split.
    this.peer.on("error", gone).on("data", (chunk) => {
      if (this.state === "starting") this.state = "ready";
      this.lines.push(...chunk.toString().trimEnd().split("\n"));
      this.wake?.();
    });
  }

  /** Undefined when the program must be started in the ordinary way. It reads the stdin that the forker was given. */
  launch({ argv, cwd, env }: ProcessRequest, pipes: readonly Pipe[]): Promise<Launched> | undefined {
    if (this.state !== "ready") return undefined;
    const fields = [
      ...pipes.map(({ writer }) => `/proc/${process.pid}/fd/${writer}`),
      cwd,
      String(argv.length),
      ...argv,
    ];
    for (const [name, value] of Object.entries(env)) if (value !== undefined) fields.push(name, value);
    if (fields.some((field) => field.includes("\0"))) return undefined;
    const request = fields.join("\0");
    this.state = "busy";
    this.peer.ref().write(String(Buffer.byteLength(request)).padStart(10, "0") + request);
    return this.next().then((group) => {
      if (group === undefined) throw new Error("the process that starts shell steps was killed");
      return { group, exited: this.exitOf(group) };
    });
  }

  async close(): Promise<void> {
    this.peer.destroy();
    // Until it is reaped, the time that its programs took is not counted as this process's.
    if (this.server.pid !== undefined && this.server.exitCode === null && this.server.signalCode === null) {
      this.server.ref();
      await once(this.server, "exit");
    }
  }

  private async exitOf(group: number): Promise<number> {
    const status = await this.next();
    this.peer.unref();
    if (this.state === "busy") this.state = "ready";
    if (status !== undefined) return status & 0x7f ? -(status & 0x7f) : status >> 8;
    // Nobody is left to say how the program ends.
    signalGroup(group, "SIGKILL");
    return -constants.signals.SIGKILL;
  }

  private async next(): Promise<number | undefined> {
    while (this.lines.length === 0 && this.state !== "gone") {
      await new Promise<void>((wake) => {
        this.wake = wake;
      });
    }
    return this.lines.length > 0 ? Number(this.lines.shift()) : undefined;
  }
}
