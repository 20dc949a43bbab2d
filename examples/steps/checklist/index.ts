import { readFile } from "node:fs/promises";
import type { Step } from "towpath/step";
import { itemsIn } from "./items.js";

interface Config {
  /** Relative to the project. */
  file: string;
  require_done?: boolean;
}

const checklist: Step<Config> = async ({ file, require_done }) => {
  const items = itemsIn(await readFile(file, "utf8"));
  const open = items.filter(({ done }) => !done).map(({ text }) => text);
  const output = { open, done: items.length - open.length };
  if (require_done && open.length > 0) return { output, error: `${file} still has open items: ${open.join("; ")}` };
  return { output };
};

export default checklist;
