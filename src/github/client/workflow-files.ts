import type { ProjectFiles } from "../../workflow/project-files.js";

export const ACTIONS_FOLDER = ".github/workflows";

export function isOwnWorkflow(path: string): boolean {
  return /\/towpath(-relay)?\.yml(@|$)/.test(path);
}

export function isOtherWorkflow(path: string): boolean {
  return /\.ya?ml$/.test(path) && !isOwnWorkflow(path);
}

export function hasOtherWorkflows(files: ProjectFiles): boolean {
  return files.list(ACTIONS_FOLDER).some((name) => isOtherWorkflow(`${ACTIONS_FOLDER}/${name}`));
}
