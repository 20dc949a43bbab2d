import { type ChildProcess, spawn } from "node:child_process";
import { writeSync } from "node:fs";
import type { News } from "./launcher.js";
import { Pipe } from "./process-pipe.js";
import { exitOf, type Start } from "./process-start.js";

/** Enough for one to wait while another runs and a third is being forked. */
const SHELLS = 3;

const shells = new Set<ChildProcess>();
const untold: News[] = [];

function tell(): void {
  if (process.connected) writeSync(1, `${JSON.stringify(untold.splice(0))}\n`);
}

/** Each shell reads its command from a pipe, and has the steps' input as descriptor 3. */
async function keepOneWaiting(env: Start["env"]): Promise<void> {
  let [commands] = (await Pipe.take(1)) as [Pipe];
  for (let count = 0; process.connected; count++) {
    const shell = spawn("/bin/sh", ["-s"], { env, detached: true, stdio: [commands.reader, 2, 2, 0] });
    const { pid } = shell.on("error", () => {});
    if (pid === undefined) return;
    shells.add(shell);
    untold.push({ pid });
    // Later shells are announced with the next exit, which saves waking the listener twice.
    if (count === 0) tell();
    const exitCode = await exitOf(shell);
    untold.push({ pid, exitCode });
    tell();
    shells.delete(shell);
    if (exitCode >= 0) continue;
    // A shell that was killed may have left its command unread.
    commands.closeWriter().release();
    [commands] = (await Pipe.take(1)) as [Pipe];
  }
}

process.on("message", (env: Start["env"]) => {
  for (let count = 0; count < SHELLS; count++) void keepOneWaiting(env);
});
process.on("disconnect", () => {
  for (const shell of shells) shell.kill("SIGKILL");
});
