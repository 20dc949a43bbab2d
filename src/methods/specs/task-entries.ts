import { type CheckboxLine, parseCheckbox } from "./boxes.js";
import { parseCitation } from "./citations.js";
import type { Line } from "./lines.js";

/** A numbered checkbox and the lines that belong to it. */
export interface TaskEntry extends CheckboxLine {
  id: string;
  title: string;
  optional: boolean;
  struck: boolean;
  line: Line;
  body: Line[];
  phase: string | null;
  block: number;
}

const STAR = /^\s?\\?\*(?!\*)/;
const ID =
  /^(?:\*\*|~~|\(P\)|\s)*(?:(?:Task|任务|任務|タスク)\s?)?(?:\[?(T-?\d+(?:\.\d+)*[a-z]?)\b\]?|(\d+(?:\.\d+)*[a-z]?)(?=[.:)*\\\s．：、]|[^ -~]|$))([.:)．：、]?)(\\?\*(?!\*))?/;

/** The tasks of a file, and the checkboxes that have no number and belong to no task. */
export function taskEntries(lines: readonly Line[], numbersAreIds: boolean): { entries: TaskEntry[]; loose: Line[] } {
  const entries: TaskEntry[] = [];
  const loose: Line[] = [];
  const phaseLevel = lines.find((line) => line.level > 1 && /^\W*phase\b/i.test(line.plain))?.level ?? 2;
  let open: TaskEntry[] = [];
  let phase: string | null = null;
  let block = 0;
  let afterBlank = false;
  for (const line of lines) {
    if (line.raw.trim() === "") {
      afterBlank = true;
      continue;
    }
    const owners = open.filter((entry) => holds(entry.line, line));
    const checkbox = parseCheckbox(line);
    const head = checkbox && headOf(checkbox, owners.length > 0, numbersAreIds);
    if (checkbox && head) {
      const entry = { ...checkbox, ...head, line, body: [], phase, block };
      entries.push(entry);
      open = [...owners, entry];
    } else {
      // People also leave a task's citation, or its wrapped text, at the margin.
      const clings = line.level === 0 && !checkbox && (!afterBlank || line.code || parseCitation(line) !== undefined);
      if (owners.length > 0 || !clings) open = owners;
      open.at(-1)?.body.push(line);
      if (open.length === 0) block++;
      if (open.length === 0 && checkbox) loose.push(line);
      if (line.level > 1 && line.level <= phaseLevel) phase = line.text;
    }
    afterBlank = false;
  }
  return { entries, loose };
}

function holds(task: Line, line: Line): boolean {
  if (task.level > 0) return line.level === 0 || line.level > task.level;
  return line.level === 0 && line.indent > task.indent;
}

function headOf(
  { box: { label }, listNumber }: CheckboxLine,
  isNested: boolean,
  numbersAreIds: boolean,
): Pick<TaskEntry, "id" | "title" | "optional" | "struck"> | undefined {
  const rest = label.replace(STAR, "");
  const [head = "", named, number, stop, star] = ID.exec(rest) ?? [];
  // "[ ] 3 retries are logged" under a task is a detail.
  const isCount = isNested && !stop && !number?.includes(".");
  const written = named ?? (numbersAreIds && !isCount ? number : undefined);
  const id = written ?? (numbersAreIds && (!isNested || listNumber?.includes(".")) ? listNumber : undefined);
  if (id === undefined) return undefined;
  const after = rest.slice(written ? head.length : 0);
  const title = (head.includes("**") ? after.replace("**", "") : after).replace(/^[\s.:]+/, "");
  const struck = (head.includes("~~") || title.startsWith("~~")) && !/~~.*~~\s*[\p{L}`]/u.test(rest.slice(0, 500));
  return { id, title, optional: rest !== label || star !== undefined, struck };
}
