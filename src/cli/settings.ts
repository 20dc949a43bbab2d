import { CONFIG_PATH, type Config, DEFAULT_CONFIG } from "../config/config.js";
import { ProblemError } from "../problem.js";
import type { Workflow } from "../workflow/model.js";
import { type ProjectFiles, WORKFLOWS_FOLDER } from "../workflow/project-files.js";
import { isEnabled, readRegistry } from "../workflow/registry.js";

export async function readConfig(project: ProjectFiles): Promise<Config> {
  const text = project.read(CONFIG_PATH);
  if (text === undefined) return DEFAULT_CONFIG;
  const parsed = (await import("../config/read-config.js")).parseConfig(text);
  if ("problem" in parsed) throw new ProblemError(parsed.problem);
  return parsed.config;
}

/** A workflow that is named by its path or by a run is as disabled as one that is named by its id. */
export function refuseIfDisabled({ id, dir }: Workflow, project: ProjectFiles): void {
  const installed = dir === `catalog:${id}` || dir === `${WORKFLOWS_FOLDER}/${id}`;
  if (!installed || isEnabled(readRegistry(project), id)) return;
  const next = `Enable it with \`towpath enable ${id}\`.`;
  throw new ProblemError({ code: "workflow.disabled", message: `The workflow "${id}" is disabled.`, next });
}
