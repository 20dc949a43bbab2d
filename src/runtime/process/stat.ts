import { readFileSync } from "node:fs";

/** What Linux says of a process, in the fields after its program's name. Throws once it has gone. See proc(5). */
export function statOf(pid: number): { state?: string; startTime?: string } {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state: fields[0], startTime: fields[19] };
}
