import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Keeps the last line that it read, and ends those groups when its input closes. */
const SCRIPT = 'while read -r line; do groups=$line; done; for g in $groups; do kill -s KILL -- "-$g"; done';

const IDLE_MS = 10;

/**
 * Ends the running programs if this process dies without a chance to do so. Otherwise a step would work on after
 * `kill -9`, beside the copy of itself that a resumed run starts.
 */
export class Watchdog {
  private readonly groups = new Set<number>();
  private input?: Socket;
  private told = "";
  private readonly later = setTimeout(() => this.tell(), IDLE_MS).unref();

  async guard<T>(work: (onStart: (group: number) => void) => Promise<T>): Promise<T> {
    this.input ??= start();
    let started = 0;
    try {
      return await work((group) => {
        started = group;
        this.groups.add(group);
        this.tell();
      });
    } finally {
      this.groups.delete(started);
      // The next step usually starts first, and one line then serves both.
      this.later.refresh();
    }
  }

  close(): void {
    this.tell();
    this.input?.destroy();
    this.input = undefined;
  }

  private tell(): void {
    const line = [...this.groups].join(" ");
    if (line !== this.told) this.input?.write(`${line}\n`);
    this.told = line;
  }
}

function start(): Socket {
  const child = spawn("/bin/sh", ["-c", SCRIPT], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => {}).unref();
  return (child.stdin as Socket).on("error", () => {}).unref();
}
