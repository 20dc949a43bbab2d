import { existsSync, readdirSync, readFileSync } from "node:fs";

/** False if the process, or for a negative id the group, has gone. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

function childrenByParent(): Map<number, number[]> {
  const children = new Map<number, number[]>();
  for (const name of existsSync("/proc") ? readdirSync("/proc") : []) {
    if (!/^\d+$/.test(name)) continue;
    try {
      const stat = readFileSync(`/proc/${name}/stat`, "utf8");
      const parent = Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[1]);
      children.set(parent, [...(children.get(parent) ?? []), Number(name)]);
    } catch {
      // It exited while the list was being read.
    }
  }
  return children;
}

/** Kills the group that `leader` leads and, on Linux, its descendants that have started groups of their own. */
export function killTree(leader: number): void {
  signal(-leader, "SIGSTOP");
  const children = childrenByParent();
  const tree = [leader];
  for (const pid of tree) tree.push(...(children.get(pid) ?? []));
  for (const pid of [-leader, ...tree]) signal(pid, "SIGKILL");
}
