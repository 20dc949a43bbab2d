import type { ProjectFiles } from "../../workflow/project-files.js";

export const ACTIONS_FOLDER = ".github/workflows";
export const TIMER_FILE = "towpath-timer.yml";

/** "true" in a job for which the workflow file has left out the project's toolchains and services. */
export const NO_TOOLCHAINS_VARIABLE = "TOWPATH_NO_TOOLCHAINS";

export function isOwnWorkflow(path: string): boolean {
  return /\/towpath(-relay|-reviews|-timer)?\.yml(@|$)/.test(path);
}

export function isOtherWorkflow(path: string): boolean {
  return /\.ya?ml$/.test(path) && !isOwnWorkflow(path);
}

export function hasOtherWorkflows(files: ProjectFiles): boolean {
  return files.list(ACTIONS_FOLDER).some((name) => isOtherWorkflow(`${ACTIONS_FOLDER}/${name}`));
}
