import { initProject } from "../../install/init.js";
import type { Place } from "../place.js";
import { say } from "../terminal.js";

export function init({ root, dist }: Place): void {
  const { written, kept, next } = initProject({ root, dist });
  for (const path of written) say(`Wrote ${path}`);
  for (const path of kept) say(`Kept your ${path}`);
  say(["", "Next:", ...next.map((line, index) => `  ${index + 1}. ${line}`)].join("\n"));
}
