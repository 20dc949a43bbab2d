import type { Problem } from "../../problem.js";
import type { Line } from "./lines.js";
import type { Spec } from "./model.js";
import { schedule } from "./schedule.js";

/** What stops a spec from being run. */
export function findErrors(spec: Spec): Problem[] {
  const errors = [
    ...repeats(spec.file, "criterion", spec.criteria),
    ...repeats(
      spec.tasksFile ?? "",
      "task",
      spec.tasks.map(({ id, box }) => ({ id, line: box.line })),
    ),
  ];
  const isBug = spec.format === "kiro-bugfix";
  if (!spec.criteria.some(({ kind }) => !isBug || kind === "expected")) {
    errors.push({
      code: "spec.no-criteria",
      message: `No ${isBug ? "Expected statements" : "acceptance criteria"} were found in ${spec.file}.`,
      next: isBug
        ? 'Write them as 2.1, 2.2 and so on under "Expected Behavior".'
        : 'Write them as a numbered list under "Acceptance Criteria", in each numbered requirement or user story.',
    });
  }
  const stuck = spec.tasks.some(({ dependsOn }) => dependsOn.length > 0) ? schedule(spec, false).stuck : [];
  if (stuck.length > 0) {
    errors.push({
      code: "spec.dependency-cycle",
      message: `${spec.tasksFile}: these tasks can never start, because their dependencies form a circle: ${stuck.join(", ")}.`,
      next: "Remove one of the dependencies.",
    });
  }
  return errors;
}

/** An editor may hide them, and one before a number or a checkbox would make a criterion or a task vanish. */
export function terminalCodes(file: string, lines: readonly Line[]): Problem[] {
  const line = lines.find(({ code, text }) => !code && text.includes("\u001b["));
  if (!line) return [];
  const message = `${file}:${line.number}: this line holds a terminal's colour code.`;
  return [{ code: "spec.terminal-codes", message, next: "Remove the codes from the file." }];
}

export function findWarnings({ format, file, folder, requirements, criteria, tasks }: Spec): Problem[] {
  const warnings: Problem[] = [];
  if (format === "kiro-bugfix" || format === "towpath") return warnings;
  const empty = requirements.filter((each) => each.criteria.length === 0).map(({ id }) => id);
  if (empty.length > 0 && criteria.length > 0) {
    const message = `${file}: no criteria were found for ${empty.join(", ")}.`;
    warnings.push({ code: "spec.empty-requirement", message, next: "List them, or nothing will test it." });
  }
  const late = requirements.filter((each) => /\.[2-9]$/.test(each.criteria[0] ?? "")).map(({ id }) => id);
  if (late.length > 0) {
    const message = `${file}: the criteria of ${late.join(", ")} do not start at 1.`;
    warnings.push({ code: "spec.missing-criterion", message, next: "Check that the first one is a list item." });
  }
  const cited = new Set(tasks.flatMap((task) => (task.required ? task.cites : [])));
  const uncited = criteria.map(({ id }) => id).filter((id) => !cited.has(id));
  if (tasks.length === 0) {
    warnings.push({ code: "spec.no-tasks", message: `${folder} has no tasks.`, next: "List them in tasks.md." });
  } else if (uncited.length > 0) {
    const message = `No required task cites ${uncited.join(", ")}.`;
    warnings.push({ code: "spec.uncited-criterion", message, next: "Cite each from the task that meets it." });
  }
  return warnings;
}

/** cc-sdd's own gate. Its `ready_for_implementation` and `phase` are seldom kept up to date. */
export function approvalErrors(file: string, source: string, feature: string): Problem[] {
  try {
    if (JSON.parse(source)?.approvals?.tasks?.approved === true) return [];
  } catch (error) {
    const detail = (error as Error).message;
    return [
      { code: "kiro.unapproved", message: `${file} is not JSON, so it approves nothing.`, detail, next: "Correct it." },
    ];
  }
  const next = `Approve them with /kiro:spec-tasks ${feature} -y, and commit the change.`;
  return [{ code: "kiro.unapproved", message: `${file} does not approve the tasks.`, next }];
}

function repeats(file: string, noun: string, items: readonly { id: string; line: number }[]): Problem[] {
  const first = new Map<string, number>();
  return items.flatMap(({ id, line }) => {
    if (!first.has(id)) {
      first.set(id, line);
      return [];
    }
    const message = `${file}:${line}: ${noun} ${id} is also on line ${first.get(id)}.`;
    return { code: "spec.repeated-id", message, next: `Give each ${noun} an id of its own.` };
  });
}
