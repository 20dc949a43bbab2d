import type { Problem } from "../problem.js";

export type Say = (text?: string) => void;

/** Writes a line of the command's result. */
export const say: Say = (text = "") => write(process.stdout, harmless(text));

/** Writes a line that is no part of the result: a warning, a question, an error. */
export const tell: Say = (text = "") => write(process.stderr, harmless(text));

export const warn: Say = (text) => tell(`Warning: ${text}`);

export function sayJson(value: unknown): void {
  write(process.stdout, JSON.stringify(value, null, 2));
}

export function sayJsonLine(value: unknown): void {
  write(process.stdout, JSON.stringify(value));
}

function write(stream: NodeJS.WriteStream, line: string): void {
  // A reader that went away, such as `head`, must not end a run.
  if (stream.listenerCount("error") === 0) stream.on("error", () => {});
  stream.write(`${line}\n`);
}

/** Text from workflows, catalogs and agents could otherwise move the cursor and hide what a person is approving. */
export function harmless(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function indent(text: string, by = "    "): string {
  return by + text.trimEnd().replaceAll("\n", `\n${by}`);
}

export function describeProblem({ message, detail, next }: Problem, heading = "Error"): string {
  return [`${heading}: ${message}`, ...(detail?.trim() ? [indent(detail, "  ")] : []), next].join("\n");
}

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  const line = (row: readonly string[]): string => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
