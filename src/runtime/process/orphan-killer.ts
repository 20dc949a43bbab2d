import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, rmdirSync, unlinkSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import { scratchFolder } from "./scratch-folder.js";

/** Sleeps until its input closes, then ends the groups that the first line of file 3 lists. */
const SCRIPT = 'read -r _; read -r groups <&3; for g in $groups; do kill -s KILL -- "-$g"; done';

/**
 * Ends the running programs if this process dies without a chance to do so. Otherwise a step would work on after
 * `kill -9`, beside the copy of itself that a resumed run starts.
 */
export class OrphanKiller {
  private readonly groups = new Set<number>();
  private started?: { child: ChildProcess; list: number };

  async guard<T>(work: (onStart: (group: number) => void) => Promise<T>): Promise<T> {
    this.started ??= start();
    let guarded = 0;
    try {
      return await work((group) => {
        guarded = group;
        this.groups.add(group);
        this.tell();
      });
    } finally {
      this.groups.delete(guarded);
      this.tell();
    }
  }

  close(): void {
    if (!this.started) return;
    this.started.child.stdin?.destroy();
    closeSync(this.started.list);
    this.started = undefined;
  }

  private tell(): void {
    if (this.started) writeSync(this.started.list, `${[...this.groups].join(" ")}\n`, 0);
  }
}

function start(): { child: ChildProcess; list: number } {
  const folder = scratchFolder("watchdog");
  const list = openSync(`${folder}/groups`, "w+");
  unlinkSync(`${folder}/groups`);
  rmdirSync(folder);
  const child = spawn("/bin/sh", ["-c", SCRIPT], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore", list],
  });
  child.on("error", () => {}).unref();
  (child.stdin as Socket).on("error", () => {}).unref();
  return { child, list };
}
