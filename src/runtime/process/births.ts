import { existsSync, readFileSync } from "node:fs";
import { statOf } from "./stat.js";

/** Looking through more processes than this costs more than starting a new shell. */
const MOST_LOOKED_AT = 64;

/** The id that Linux gave out last. Ids go up by one until they wrap around. */
export function newestPid(): number {
  return Number(readFileSync("/proc/loadavg", "utf8").split(" ")[4]);
}

/** True only if at least one process was born after the id `since`, and none of those is left in the group. */
export function allLeft(group: number, since: number): boolean {
  let newest = newestPid();
  if (!(newest > since)) return false;
  for (let pid = since + 1; pid <= newest; pid++) {
    if (newest - since > MOST_LOOKED_AT || groupOf(pid) === group) return false;
    // One that has gone meanwhile may have left a child.
    if (pid === newest) newest = newestPid();
    if (newest < pid) return false;
  }
  return true;
}

function groupOf(pid: number): number | undefined {
  // Nearly all have gone, and an exception is slow.
  if (!existsSync(`/proc/${pid}`)) return undefined;
  try {
    return statOf(pid).group;
  } catch {
    return undefined;
  }
}
