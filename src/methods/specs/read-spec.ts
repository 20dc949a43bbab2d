import { posix } from "node:path";
import { type Problem, ProblemError } from "../../problem.js";
import { readBugfix } from "./bugfix.js";
import { approvalErrors, findErrors, findWarnings, terminalCodes } from "./faults.js";
import { type Line, outline } from "./lines.js";
import type { Criteria, Spec, SpecFormat, SpecLocation } from "./model.js";
import { inlineReferences } from "./references.js";
import { readRequirements, readStories } from "./requirements.js";
import { readSingleList } from "./single-list.js";
import { findFileNamed, listMarkdownFiles, type SpecFiles } from "./spec-files.js";
import { readChecklist, readStatements } from "./spec-kit.js";
import { readSteering } from "./steering.js";
import { readTasks } from "./tasks.js";
import { readWaves } from "./waves.js";

/** Reads a spec whatever its faults, which come back in `errors` and `warnings`. */
export function readSpec(files: SpecFiles, place: SpecLocation): Spec {
  const { folder, project, feature } = place;
  const read = (file: string | undefined): string => (file && files.read(file)) ?? "";
  const [tasksFile, approvals] = ["tasks.md", "spec.json"].map((name) => findFileNamed(files, folder, name));
  const { lines } = outline(read(place.file));
  const statements = readStatements(lines);
  const { format, ...criteria } = readCriteria(place.file, lines, {
    hasApprovals: approvals !== undefined,
    isLikeSpecKit: tasksFile !== undefined || statements.length > 0,
  });
  const taskList = outline(read(tasksFile));
  const { tasks, warnings } = readTasks(tasksFile ?? "", taskList.lines, criteria, format === "speckit");
  const { waves, warnings: waveWarnings } = readWaves(tasksFile ?? "", taskList.fences, tasks);
  const warn = (warning: Problem): void => void warnings.push(warning);
  const plans = ["design.md", "plan.md"]
    .flatMap((name) => findFileNamed(files, folder, name) ?? [])
    .map((file) => ({ file, text: inlineReferences(files, { project, file, text: read(file) }, warn) }));
  const steering = readSteering(files, project, warn);
  const constitution =
    format === "speckit" && findFileNamed(files, posix.join(project, ".specify/memory"), "constitution.md");
  if (constitution) {
    steering.push({ file: constitution, inclusion: "always", patterns: [], description: "", text: read(constitution) });
  }
  const spec: Spec = {
    format,
    ...place,
    ...criteria,
    tasksFile: tasksFile ?? null,
    tasks,
    waves,
    statements,
    checklists: listMarkdownFiles(files, `${folder}/checklists`).map((file) => readChecklist(file, read(file))),
    plans,
    steering,
    errors: [],
    warnings: [],
  };
  const isGated = approvals && (format === "cc-sdd" || format === "kiro-bugfix");
  return {
    ...spec,
    errors: [
      ...(isGated ? approvalErrors(approvals, read(approvals), feature) : []),
      ...terminalCodes(place.file, lines),
      ...terminalCodes(tasksFile ?? "", taskList.lines),
      ...findErrors(spec),
    ],
    warnings: [...warnings, ...waveWarnings, ...findWarnings(spec)],
  };
}

/** The spec, unless it has errors. */
export function requireRunnable(spec: Spec): Spec {
  const [first, ...others] = spec.errors;
  if (!first) return spec;
  const detail = [first.detail ?? [], others.map(({ message }) => message)].flat().join("\n");
  throw new ProblemError({ ...first, detail });
}

function readCriteria(
  file: string,
  lines: readonly Line[],
  signs: { hasApprovals: boolean; isLikeSpecKit: boolean },
): Criteria & { format: SpecFormat } {
  const name = posix.basename(file).toLowerCase();
  if (name === "bugfix.md") return { format: "kiro-bugfix", ...readBugfix(lines) };
  if (name !== "spec.md") return { format: signs.hasApprovals ? "cc-sdd" : "kiro", ...readRequirements(lines) };
  const stories = readStories(lines);
  if (stories.criteria.length > 0) return { format: "speckit", ...stories };
  if (signs.isLikeSpecKit) return { format: "speckit", ...readSingleList(lines, "US1", "US1.") };
  return { format: "towpath", ...readSingleList(lines, "AC", "AC") };
}
