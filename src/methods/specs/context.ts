import type { Spec, SpecTask, Steering } from "./model.js";

/** What an attempt at one task reads. */
export function taskContext(spec: Spec, task: SpecTask): string {
  const lineOf = (each: SpecTask | undefined): SpecTask[] =>
    each ? [...lineOf(spec.tasks.find(({ id }) => id === each.parent)), each] : [];
  const line = lineOf(task);
  const cited = new Set(line.flatMap(({ cites }) => cites));
  const requirements = spec.requirements.filter(({ criteria }) => criteria.some((id) => cited.has(id)));
  return joined([
    ...line.map((each) =>
      part(
        each === task ? "task" : "parent-task",
        { id: each.id, cites: each.cites.join(", ") },
        `${each.title}\n${each.details}`,
      ),
    ),
    ...requirements.map(({ id, text }) => part("requirement", { id }, text)),
    ...plans(spec),
    ...rules(spec),
  ]);
}

/** What the author of one requirement's tests reads. A bug's design describes the fix, so its author does not get it. */
export function requirementContext(spec: Spec, id: string): string {
  const isBug = spec.format === "kiro-bugfix";
  const shown = spec.requirements.filter((each) => isBug || each.id === id);
  return joined([
    ...shown.map(({ id, title, text }) => part("requirement", { id, title }, text)),
    ...(isBug ? [] : plans(spec)),
    ...rules(spec),
  ]);
}

/** What an attempt at a whole spec reads: the fix of a bug, or a spec without tasks. */
export function specContext(spec: Spec): string {
  const tasks = spec.tasks.filter(({ required }) => required);
  return joined([
    ...spec.requirements.map(({ id, title, text }) => part("requirement", { id, title }, text)),
    ...plans(spec),
    ...tasks.map(({ id, title, details }) => part("task", { id }, `${title}\n${details}`)),
    ...rules(spec),
  ]);
}

function plans(spec: Spec): string[] {
  return spec.plans.map(({ file, text }) => part("plan", { file }, text));
}

function rules({ steering }: Spec): string[] {
  return steering
    .filter(({ inclusion }) => inclusion !== "manual")
    .map((each) => part("project-rules", { file: each.file, applies: whenApplied(each) }, each.text));
}

export function whenApplied({ inclusion, patterns, description }: Steering): string {
  return {
    always: "always",
    fileMatch: `when you change files matching ${patterns.join(", ")}`,
    auto: `when the work is about: ${description}`,
    manual: "left out",
  }[inclusion];
}

function part(tag: string, attributes: Record<string, string>, text: string): string {
  const written = Object.entries(attributes).map(([name, value]) => (value ? ` ${name}=${JSON.stringify(value)}` : ""));
  return `<${tag}${written.join("")}>\n${text.trim()}\n</${tag}>`;
}

function joined(parts: readonly string[]): string {
  return parts.join("\n\n");
}
