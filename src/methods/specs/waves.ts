import type { Problem } from "../../problem.js";
import type { SpecTask } from "./model.js";

/** Kiro's dependency graph: `{"waves": [{"id": 0, "tasks": ["1.1"]}]}` in a fenced block. */
export function readWaves(
  file: string,
  fences: readonly string[],
  tasks: readonly SpecTask[],
): { waves: string[][]; warnings: Problem[] } {
  const source = fences.find((fence) => /"waves"\s*:/.test(fence));
  if (source === undefined) return { waves: [], warnings: [] };
  const waves = parse(source);
  const known = new Set(tasks.map(({ id }) => id));
  const unknown = waves?.flat().filter((id) => !known.has(id)) ?? [];
  if (waves && unknown.length === 0) return { waves, warnings: [] };
  const why = waves ? `name tasks that do not exist (${unknown.join(", ")})` : "are not a JSON list of task ids";
  const message = `${file}: the waves ${why}, so they are not used.`;
  return {
    waves: [],
    warnings: [{ code: "spec.bad-waves", message, next: "Correct them to run tasks side by side." }],
  };
}

function parse(source: string): string[][] | undefined {
  let waves: unknown;
  try {
    // As a JSON number, task 1.10 would become task 1.1.
    waves = JSON.parse(source.replace(/"(?:[^"\\]|\\.)*"?|(\d[\d.]*)/g, (all, id) => (id ? `"${id}"` : all))).waves;
  } catch {
    return undefined;
  }
  if (!Array.isArray(waves)) return undefined;
  const lists: unknown[] = waves.map((wave) => wave?.tasks ?? wave);
  if (!lists.every((list) => Array.isArray(list))) return undefined;
  return lists.map((list) => list.map((task) => String(task?.id ?? task)));
}
