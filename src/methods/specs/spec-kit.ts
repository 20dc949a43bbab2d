import { parseCheckbox } from "./boxes.js";
import { parseListItems } from "./items.js";
import { type Line, outline } from "./lines.js";
import type { Checklist, Spec } from "./model.js";

const STATEMENT = /^(?:[-+] |\d+\. |\| )?(?:\[.\] )?((?:FR|NFR|SC)-(?:[A-Z]+-?)?\d+(?:\.\d+)*[a-z]?)\b[ :.|–—-]*(.*)/;

/** The first definition of each `FR-001`, `NFR-001` and `SC-001`. */
export function readStatements(lines: readonly Line[]): Spec["statements"] {
  const items = new Map(parseListItems(lines).map((item) => [item.first, item.text]));
  const found = new Map<string, string>();
  for (const line of lines) {
    const [, id, start = ""] = STATEMENT.exec(line.plain) ?? [];
    const whole = items.get(line)?.replace(/^\W*[A-Z]+-[\w.-]+[\s*:：–—-]*/, "");
    if (id && !found.has(id)) found.set(id, whole ?? start);
  }
  return [...found].map(([id, text]) => ({ id, text }));
}

export function readChecklist(file: string, source: string): Checklist {
  const items = outline(source).lines.flatMap((line) => {
    const checkbox = parseCheckbox(line);
    if (!checkbox) return [];
    const { box, done } = checkbox;
    const [head = "", id = null] = /^[\s*]*(CHK-?\d+[a-z]?)\b[\s*:–—-]*/.exec(box.label) ?? [];
    return { id, text: box.label.slice(head.length).trim(), done, box };
  });
  return { file, items };
}
