import { readFileSync } from "node:fs";

export interface Assumption {
  text: string;
  /** The probes that check it. */
  probes: string[];
  /** How to check what no probe does. */
  byHand?: string;
}

/** The rows of docs/github-assumptions.md that have a "Check" column, which is the one list of them. */
export function assumptions(): Assumption[] {
  const page = readFileSync(new URL("../../docs/github-assumptions.md", import.meta.url), "utf8");
  const rows = page.split("\n").map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  return rows
    .filter((cells) => cells.length === 4 && !["Assumption", "---"].includes(cells[0] as string))
    .map(([text = "", , , check = ""]) => {
      const [probed = "", byHand] = check.split("By hand: ");
      return { text, probes: [...probed.matchAll(/`([\w-]+)`/g)].map(([, id = ""]) => id), byHand };
    });
}
