import { appendFileSync } from "node:fs";
import { readIfPresent } from "../../runtime/journal/folder-files.js";
import { statOf } from "../../runtime/process/stat.js";

/**
 * A lock that dies with its holder, so that nobody waits for a stale one. Each process appends a claim to one file,
 * and the first claim that is neither withdrawn nor dead holds it. Appends are atomic, so all agree on the order.
 */
export function takeLock(file: string): { release(): void } | { holder: number } {
  const me = `${process.pid} ${birthOf(process.pid)}`;
  const release = (): void => {
    try {
      appendFileSync(file, `\n-${me}\n`);
    } catch {
      // The claim ends with this process in any case.
    }
  };
  // A full disk may have left a line without its end.
  appendFileSync(file, `\n+${me}\n`);
  const holder = lockHolder(file);
  if (holder === undefined || holder === process.pid) return { release };
  release();
  return { holder };
}

/** The id of the living process that holds the lock. */
export function lockHolder(file: string): number | undefined {
  const claims = new Set<string>();
  for (const line of (readIfPresent(file) ?? "").split("\n")) {
    if (line.startsWith("+")) claims.add(line.slice(1));
    else claims.delete(line.slice(1));
  }
  for (const claim of claims) {
    const pid = Number.parseInt(claim, 10);
    if (claim === `${pid} ${birthOf(pid)}`) return pid;
  }
  return undefined;
}

/** Tells a process from a later one with the same id, where the system can say. Undefined once it is dead. */
function birthOf(pid: number): string | undefined {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0) && "alive";
    const { state, startTime } = statOf(pid);
    return state === "Z" ? undefined : startTime;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM" ? "alive" : undefined;
  }
}
