import { ProblemError } from "../../problem.js";
import type { Line } from "./lines.js";
import type { Checkbox } from "./model.js";

const CHECKBOX = /^\s*(?:#{1,6}\s*)?(?:[-+*]\s*|(\d+(?:\.\d+)*)[.)]?\s+)?\[([ xX~/\u00a0\u3000-])\](?!\((?!P\)))/;

export interface CheckboxLine {
  box: Checkbox;
  done: boolean;
  /** The number in `1. [ ] …`. */
  listNumber: string | undefined;
}

export function parseCheckbox({ raw, number, code }: Line): CheckboxLine | undefined {
  const match = code ? null : CHECKBOX.exec(raw);
  if (!match) return undefined;
  const box = { line: number, column: match[0].length - 1, label: raw.slice(match[0].length).trimEnd() };
  return { box, done: match[2]?.toLowerCase() === "x", listNumber: match[1] };
}

/** Ticks tasks or checklist items. One character changes for each that was open; all else stays, byte order mark too. */
export function tick(text: string, ...items: readonly { box: Checkbox }[]): string {
  const pieces = text.split(/(\r\n|\r|\n)/);
  for (const { box } of items) {
    const index = (box.line - 1) * 2;
    const line = pieces[index] ?? "";
    const at = box.column - (index === 0 && line.startsWith("\ufeff") ? 0 : 1);
    if (line[at - 1] !== "[" || line.slice(at + 1).trimEnd() !== `]${box.label}`) {
      throw new ProblemError({
        code: "spec.changed",
        message: `Line ${box.line} no longer holds the checkbox of "${box.label.trim()}".`,
        next: "Try again, so that the file is read afresh.",
      });
    }
    if (line[at] !== "X") pieces[index] = `${line.slice(0, at)}x${line.slice(at + 1)}`;
  }
  return pieces.join("");
}
