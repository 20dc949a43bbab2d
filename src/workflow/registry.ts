import { ProblemError, problemOf } from "../problem.js";
import { parseJson } from "./json.js";
import { type ProjectFiles, WORKFLOWS_FOLDER } from "./project-files.js";
import { isMapping, type Mapping, type Value } from "./value.js";

export const REGISTRY_PATH = `${WORKFLOWS_FOLDER}/workflow-registry.json`;

/** Folders beside the installed workflows that hold something else. */
export const RESERVED_IDS = ["runs", "steps", "overlays"];

/** Spec Kit's record of installed workflows, by id. Throws a ProblemError when it is damaged, since it may disable one. */
export function readRegistry(project: ProjectFiles): Map<string, Mapping> {
  const text = project.read(REGISTRY_PATH);
  const registry = text === undefined ? new Map<string, Value>() : tryJson(text);
  const entries = isMapping(registry) ? (registry.get("workflows") ?? new Map<string, Value>()) : undefined;
  if (isMapping(entries))
    return new Map([...entries].filter((entry): entry is [string, Mapping] => isMapping(entry[1])));
  throw new ProblemError({
    code: "workflow.invalid",
    message: `${REGISTRY_PATH} is not a JSON object with a "workflows" object in it.`,
    next: "Fix the file, or delete it: workflows are found without it.",
  });
}

export function isEnabled(registry: Map<string, Mapping>, id: string): boolean {
  return registry.get(id)?.get("enabled") !== false;
}

/** The agent that `specify init` set the project up for. */
export function projectIntegration(project: ProjectFiles): string | undefined {
  const state = tryJson(project.read(".specify/integration.json") ?? "null");
  if (!isMapping(state)) return undefined;
  const named = state.get("default_integration") || state.get("integration");
  return (typeof named === "string" && named.trim()) || undefined;
}

function tryJson(text: string): Value {
  try {
    return parseJson(text);
  } catch (error) {
    problemOf(error);
    return null;
  }
}
