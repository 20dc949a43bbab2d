import type { HereDoc } from "unbash";
import type { Quoting, ValuePosition } from "./places.js";

const PREFIX = "__towpath_";
const NEWLINE = `${PREFIX}nl`;

/** `$( )` drops trailing newlines, hence the dot. */
const DEFINE_NEWLINE = `${NEWLINE}=$(printf '\\n.'); ${NEWLINE}=\${${NEWLINE}%.}; `;

const REFERENCES: Record<Quoting, (expansion: string) => string> = {
  bare: (expansion) => expansion,
  double: (expansion) => expansion,
  verbatim: (expansion) => expansion,
  word: (expansion) => `"${expansion}"`,
  single: (expansion) => `'"${expansion}"'`,
  comment: () => "",
};

type Change = [start: number, end: number, text: string];

/**
 * Replaces each marker by a reference to a variable. The variables are not exported, so no size limit applies, and are
 * all set on the script's first line, so the line numbers in the shell's errors stay true.
 */
export function bindVariables(
  marked: string,
  markers: RegExp,
  places: ReadonlyMap<number, ValuePosition>,
  values: ReadonlyMap<number, string>,
): string {
  const names = new Map<string, string>();
  const changes: Change[] = [];
  const documents = new Set<HereDoc>();
  for (const { 0: marker, 1: number, index } of marked.matchAll(markers)) {
    const { quoting, document } = places.get(Number(number)) as ValuePosition;
    const value = values.get(Number(number)) as string;
    if (!names.has(value)) names.set(value, PREFIX + names.size);
    if (quoting === "verbatim" && document) documents.add(document);
    const reference = REFERENCES[quoting](`\${${names.get(value)}}`);
    // A backslash before the value must not escape the reference: in quotes it is text, and outside them it is nothing.
    if (!endsInEscape(marked, index) || quoting === "single" || quoting === "verbatim")
      changes.push([index, index + marker.length, reference]);
    else changes.push([index - 1, index + marker.length, quoting === "double" ? `\\\\${reference}` : reference]);
  }
  const opened = [...documents].flatMap((document, index) => expanding(document, `${PREFIX}end_${index}`));

  let script = "";
  let done = 0;
  for (const [start, end, text] of [...changes, ...opened].sort((a, b) => a[0] - b[0])) {
    script += marked.slice(done, start) + text;
    done = end;
  }
  const assignments = [...names].map(([value, name]) => `${name}=${quote(value)}; `).join("");
  const multiline = [...names.keys()].some((value) => value.includes("\n"));
  return (multiline ? DEFINE_NEWLINE : "") + assignments + script + marked.slice(done);
}

function endsInEscape(text: string, end: number): boolean {
  let start = end;
  while (text[start - 1] === "\\") start--;
  return (end - start) % 2 === 1;
}

/** Turns a here-document that expands nothing into one that expands only the references. */
function expanding({ delimiter, body, closing }: HereDoc, name: string): Change[] {
  const escapes = [...body.text.matchAll(/[\\$`]/g)].map(
    ({ 0: char, index }): Change => [body.pos + index, body.pos + index + 1, `\\${char}`],
  );
  const ends = [delimiter, closing].flatMap((part): Change[] => (part ? [[part.pos, part.end, name]] : []));
  return [...escapes, ...ends];
}

function quote(value: string): string {
  return `'${value.replaceAll("'", "'\\''").replaceAll("\n", () => `'"$${NEWLINE}"'`)}'`;
}
