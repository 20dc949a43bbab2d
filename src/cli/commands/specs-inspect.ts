import { whenApplied } from "../../methods/specs/context.js";
import { chooseSpec, findSpecs } from "../../methods/specs/find-specs.js";
import { folderFiles } from "../../methods/specs/folder-files.js";
import type { Spec, SpecTask } from "../../methods/specs/model.js";
import { readSpec } from "../../methods/specs/read-spec.js";
import { type Schedule, schedule } from "../../methods/specs/schedule.js";
import type { CliContext } from "../context.js";
import { describeProblem, indent, oneLine, say, sayJson } from "../terminal.js";

export function inspect({ root }: CliContext, options: { feature?: string; json?: boolean }): void {
  const files = folderFiles(root);
  const spec = readSpec(files, chooseSpec(findSpecs(files), options.feature));
  const [single, parallel] = [schedule(spec, false), schedule(spec, true)];
  if (!options.json) {
    say(describe(spec, parallel));
    return;
  }
  sayJson({
    ...spec,
    requirements: spec.requirements.map(({ text: _, ...rest }) => rest),
    criteria: spec.criteria.map((each) => ({ ...each, dueAt: single.dueAt.get(each.id) ?? null })),
    tasks: spec.tasks.map(({ box, block: _, ...rest }) => ({ ...rest, line: box.line })),
    checklists: spec.checklists.map(({ file, items }) => ({ file, items: items.map(({ box: _, ...rest }) => rest) })),
    plans: spec.plans.map(({ file }) => file),
    order: single.runs.flat(),
    runs: parallel.runs,
  });
}

function describe(spec: Spec, { runs }: Schedule): string {
  const criteria = new Map(spec.criteria.map((each) => [each.id, each]));
  const criterionLine = (id: string): string => {
    const { label, text = "" } = criteria.get(id) ?? {};
    return `  ${id}${label ? ` (${label})` : ""}  ${oneLine(text)}`;
  };
  const sections = {
    Requirements: spec.requirements.flatMap((each) => [
      `${each.id}  ${each.title}`,
      ...each.criteria.map(criterionLine),
    ]),
    Tasks: spec.tasks.map(taskLine),
    "Parallel runs": runs.filter((run) => run.length > 1).map((run) => run.join(", ")),
    Checklists: spec.checklists.map(
      ({ file, items }) => `${file}: ${items.filter(({ done }) => done).length} of ${items.length} ticked`,
    ),
    Steering: spec.steering.map(
      (each) => `${each.file} (${each.inclusion === "always" ? "" : `${each.inclusion}: `}${whenApplied(each)})`,
    ),
  };
  return [
    `${spec.feature} (${spec.format}) in ${spec.folder}`,
    ...Object.entries(sections).flatMap(([name, lines]) =>
      lines.length > 0 ? `${name}\n${indent(lines.join("\n"), "  ")}` : [],
    ),
    ...spec.warnings.map((warning) => describeProblem(warning, `Warning (${warning.code})`)),
    ...spec.errors.map((error) => describeProblem(error, `Cannot be run (${error.code})`)),
  ].join("\n\n");
}

function taskLine({ id, title, done, required, parallel, parent, cites, dependsOn }: SpecTask): string {
  const notes = [
    required ? "" : "not required",
    parallel ? "parallel" : "",
    cites.length > 0 ? `cites ${cites.join(", ")}` : "",
    dependsOn.length > 0 ? `after ${dependsOn.join(", ")}` : "",
  ].filter(Boolean);
  const margin = "  ".repeat(parent?.split(".").length ?? 0);
  return `${margin}[${done ? "x" : " "}] ${id}  ${title}${notes.length > 0 ? `  (${notes.join("; ")})` : ""}`;
}
