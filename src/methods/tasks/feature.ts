import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join, posix, relative } from "node:path";
import type { VisitContext } from "../../engine/performer.js";
import { ProblemError } from "../../problem.js";
import { leadsThroughLink } from "../../runtime/folders/file-names.js";
import { requireFiles } from "../../steps/agent/required-files.js";
import { pathInside } from "../../workflow/project-files.js";
import { isMapping } from "../../workflow/value.js";
import { folderFiles } from "../specs/folder-files.js";
import type { Spec } from "../specs/model.js";
import { readSpec, requireRunnable } from "../specs/read-spec.js";

/** The active feature as its files stand now. */
export function readFeature(root: string, context: VisitContext): Spec {
  const runContext = context.scope.roots.get("context");
  const named = isMapping(runContext) ? runContext.get("feature_dir") : undefined;
  if (typeof named !== "string") {
    const next = "Run `speckit.specify` first, or set SPECIFY_FEATURE_DIRECTORY.";
    throw new ProblemError({ code: "spec.not-found", message: "No feature is active.", next });
  }
  const folder = posix.normalize(isAbsolute(named) ? relative(root, named) : named).replace(/\/$/, "");
  const file = `${folder}/spec.md`;
  requireFiles(root, [file], context);
  return readSpec(folderFiles(root), { feature: posix.basename(folder), folder, project: ".", file });
}

/** The active feature, which must have tasks that can be worked through. */
export function readFeatureWithTasks(root: string, context: VisitContext): Spec & { tasksFile: string } {
  const spec = readFeature(root, context);
  const tasksFile = spec.tasksFile ?? `${spec.folder}/tasks.md`;
  requireFiles(root, [tasksFile], context);
  if (spec.tasks.length === 0) {
    const next = "Write each as `- [ ] T001 What to do`.";
    throw new ProblemError({ code: "spec.no-tasks", message: `No tasks were found in ${tasksFile}.`, next });
  }
  // Tasks can be worked through without acceptance criteria in a form that Towpath reads.
  const errors = spec.errors.filter(({ code }) => code !== "spec.no-criteria");
  return { ...requireRunnable({ ...spec, errors }), tasksFile };
}

/** Changes a text file in place. A step may have left a link there, which would send the write to another file. */
export function rewrite(root: string, path: string, change: (text: string) => string): void {
  if (pathInside(path) === undefined || leadsThroughLink(root, path)) {
    const message = `${path} is reached through a link or lies outside the project, so Towpath will not write to it.`;
    throw new ProblemError({ code: "file.linked", message, next: "Put the file itself there." });
  }
  const file = join(root, path);
  writeFileSync(file, change(existsSync(file) ? readFileSync(file, "utf8") : ""));
}
