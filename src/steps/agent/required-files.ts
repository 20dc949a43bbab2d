import type { VisitContext } from "../../engine/performer.js";
import { ProblemError } from "../../problem.js";
import { folderProject } from "../../runtime/journal/folder-project.js";

/** The journal says which steps are done, but people may have removed their files since. */
export function requireFiles(root: string, paths: readonly string[], { visit }: VisitContext): void {
  const files = folderProject(root);
  const missing = paths.filter((path) => !files.read(path)?.trim());
  if (missing.length === 0) return;
  throw new ProblemError({
    code: "step.file-missing",
    message: `Step "${visit.name ?? visit.stepId}" works from ${missing.map((path) => `\`${path}\``).join(" and ")}, which ${missing.length === 1 ? "is" : "are"} missing or empty.`,
    next: "Put back what was there, or start a new run.",
  });
}
