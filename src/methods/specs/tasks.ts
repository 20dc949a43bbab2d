import type { Problem } from "../../problem.js";
import {
  type CitedRange,
  createResolver,
  findCitations,
  isClaim,
  parseCitation,
  parseDependency,
  parseLabelledIds,
  parseRanges,
} from "./citations.js";
import { type Line, textOf } from "./lines.js";
import type { Criteria, SpecTask } from "./model.js";
import { type TaskEntry, taskEntries } from "./task-entries.js";
import { CHECKPOINT } from "./words.js";

const PARALLEL = /(?<!`)(?:[(（]P[)）]|\[P\])/;
const STORY_LABELS = /(?<!`)\[US[- ]?\d[\dUSa-z,/+& –-]{0,60}\]/g;
const INLINE_DEPENDENCY = /(?<=\b(?:depends on|after|blocked by):? )(?:T\d+[a-z]?(?:, and |, ?| and | ?[-–+/] ?)?)+/gi;
const PATH = /^(?:[\w@.[\]-]+\/)+(?:[\w@.[\]-]*\.[a-z][a-z\d]{0,9})?$|^(?:[\w-]{2,}(?:\.[\w-]+)*)?\.[a-z][a-z\d]{0,9}$/;

export function readTasks(
  file: string,
  lines: readonly Line[],
  read: Criteria,
  isSpecKit: boolean,
): { tasks: SpecTask[]; warnings: Problem[] } {
  const { entries, loose } = taskEntries(lines, !isSpecKit || !lines.some((line) => /\] T\d/.test(line.plain)));
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const taskPlaces = new Map(entries.map(({ id }, index) => [id, index]));
  const places = new Map(read.criteria.map(({ id }, index) => [id, index]));
  const criteriaOf = createResolver(read);
  const citation = citationReader(entries);
  const warnings: Problem[] = [];

  const tasksOf = ({ from, to = from }: CitedRange): string[] | undefined => {
    const [first, last] = [taskPlaces.get(from), taskPlaces.get(to)];
    if (first !== undefined && last !== undefined) return entries.slice(first, last + 1).map(({ id }) => id);
    // A group may be a heading and have no checkbox.
    const group = entries.filter(({ id }) => id.startsWith(`${from}.`)).map(({ id }) => id);
    return group.length > 0 ? group : undefined;
  };
  const resolve = (entry: TaskEntry, lists: string[], find: typeof tasksOf, verb: string, code: string): string[] => {
    if (lists.length === 0) return [];
    const ids = lists.flatMap(parseRanges).flatMap((token) => {
      const found = find(token);
      if (found) return found;
      const name = token.to ? `${token.from}-${token.to}` : token.from;
      const message = `${file}:${entry.line.number}: task ${entry.id} ${verb} ${name}, which does not exist.`;
      warnings.push({ code, message, next: "Correct the id, or remove it. Until then it counts for nothing." });
      return [];
    });
    return [...new Set(ids)];
  };
  const isRequired = (entry: TaskEntry | undefined): boolean =>
    !entry || (!entry.optional && !entry.struck && isRequired(byId.get(parentId(entry.id))));

  const tasks = entries.map((entry): SpecTask => {
    const { id, title, line, body, box, done, optional, phase, block } = entry;
    const labels = (title.match(STORY_LABELS) ?? []).map((label) =>
      label
        .slice(1, -1)
        .replace(/US[- ]?/g, "")
        .replace(/[+ ]+/g, ",")
        .replace(/\d+/g, "US$&"),
    );
    const cited = isSpecKit ? labels : findCitations([line, ...body], citation);
    const needed = [
      ...body.flatMap((each) => parseDependency(each) ?? []),
      ...(line.plain.match(INLINE_DEPENDENCY) ?? []),
    ];
    const cites = resolve(entry, cited, criteriaOf, "cites", "spec.dangling-citation");
    const name = title.replace(PARALLEL, "").replace(STORY_LABELS, "").trim();
    return {
      id,
      title: name,
      details: textOf(body),
      box,
      done,
      optional,
      required: isRequired(entry),
      parallel: PARALLEL.test(box.label),
      checkpoint: CHECKPOINT.test(name.replaceAll("*", "")),
      parent: byId.has(parentId(id)) ? parentId(id) : null,
      children: [],
      cites: cites.sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0)),
      dependsOn: resolve(entry, needed, tasksOf, "depends on", "spec.dangling-dependency"),
      phase,
      block,
      stories: [...new Set(labels.flatMap((label) => label.match(/US\d+/g) ?? []))],
      files: filesIn(name),
    };
  });
  for (const task of tasks) if (task.parent) tasks[taskPlaces.get(task.parent) ?? -1]?.children.push(task.id);
  if (loose[0]) {
    warnings.push({
      code: "spec.unnumbered-task",
      message: `${file}:${loose[0].number}: checkboxes without an id are not tasks (${loose.length} in this file).`,
      next: `Give each one that should be run an id, such as ${isSpecKit ? "T001" : "1.1"}.`,
    });
  }
  return { tasks, warnings };
}

/** The id without its last part; empty at the top. */
export function parentId(id: string): string {
  return id.slice(0, Math.max(0, id.lastIndexOf(".")));
}

/** A file with no known word for "Requirements" cites by its commonest italic list of ids. */
function citationReader(entries: readonly TaskEntry[]): (line: Line) => string | undefined {
  if (entries.some(({ body }) => body.some((line) => parseCitation(line) !== undefined && !isClaim(line))))
    return parseCitation;
  const lines = entries.flatMap((entry) => entry.body);
  const counts = new Map<string, number>();
  for (const { label } of lines.flatMap((line) => parseLabelledIds(line) ?? [])) {
    counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  const commonest = [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
  return (line) => {
    const found = parseLabelledIds(line);
    return found && found.label === commonest ? found.ids : parseCitation(line);
  };
}

function filesIn(title: string): string[] {
  const words = title
    .split(/[\s`,;()"'*、，（）]+/)
    .filter((word) => /[./]/.test(word))
    .map((word) => word.slice(0, 300).replace(/(?::\d+)?[.:]?$/, ""));
  return [...new Set(words.filter((word) => PATH.test(word)))];
}
