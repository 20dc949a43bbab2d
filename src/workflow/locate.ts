import { type Problem, ProblemError } from "../problem.js";
import { Findings, type SourceFile, sourceFile } from "./diagnostics.js";
import { equal } from "./expressions/operators.js";
import { ID_PATTERN } from "./format/document.js";
import { filesUnder, type ProjectFiles, type Where, WORKFLOWS_FOLDER } from "./project-files.js";
import { isEnabled, RESERVED_IDS, readRegistry } from "./registry.js";
import { renderValue } from "./render.js";
import { stepsWithin } from "./step-tree.js";
import { didYouMean } from "./suggest.js";
import { isMapping, type Mapping, type Value } from "./value.js";
import { readYaml } from "./yaml.js";

export interface Located {
  file: SourceFile;
  dir: string;
  source: "project" | "catalog";
}

export function workflowIds({ project, catalog }: Where): string[] {
  const holds = (files: ProjectFiles, folder: string): string[] =>
    files
      .list(folder)
      .filter((id) => isWorkflowId(id) && files.list(folder ? `${folder}/${id}` : id).includes("workflow.yml"));
  return [...new Set([...holds(project, WORKFLOWS_FOLDER), ...holds(catalog, "")])].sort();
}

function isWorkflowId(id: string): boolean {
  return ID_PATTERN.test(id) && !RESERVED_IDS.includes(id);
}

/** The file that an id stands for. Throws a ProblemError when there is none, or it is disabled. */
export function locateEnabled(id: string, where: Where): Located {
  const found = locate(id, where);
  if (!found) throw new ProblemError(notFound(id, workflowIds(where)));
  if (isEnabled(readRegistry(where.project), id)) return found;
  const next = `Enable it with \`towpath enable ${id}\`.`;
  throw new ProblemError({ code: "workflow.disabled", message: `The workflow "${id}" is disabled.`, next });
}

function notFound(id: string, ids: string[]): Problem {
  return {
    code: "workflow.not-found",
    message: `There is no workflow ${JSON.stringify(id)}.${didYouMean(id, ids)}`,
    next: ids.length > 0 ? `Name one of: ${ids.join(", ")}.` : `Add one under ${WORKFLOWS_FOLDER}.`,
  };
}

export function locate(id: string, { project, catalog }: Where): Located | undefined {
  if (!isWorkflowId(id)) return undefined;
  const open = (files: ProjectFiles, folder: string, dir: string, source: Located["source"]): Located | undefined => {
    const text = files.read(`${folder}/workflow.yml`);
    return text === undefined
      ? undefined
      : { file: sourceFile(`${dir}/workflow.yml`, text, filesUnder(files, folder)), dir, source };
  };
  const own = open(project, `${WORKFLOWS_FOLDER}/${id}`, `${WORKFLOWS_FOLDER}/${id}`, "project");
  if (own && id !== "speckit") return own;
  const builtIn = open(catalog, id, `catalog:${id}`, "catalog");
  return own && !(builtIn && isUnedited(own.file, builtIn.file)) ? own : builtIn;
}

const STOCK_STEP_KEYS = ["id", "type", "command", "input", "options", "on_reject", "integration"];

/**
 * `specify init` installs its own `speckit`, which the built-in one repeats with checks added. Any other key on a step
 * (a model, a verdict input, approvers) is someone's edit, which must not be lost.
 */
function isUnedited(own: SourceFile, builtIn: SourceFile): boolean {
  const [mine, theirs] = [own, builtIn].map((file) => readYaml(file, new Findings()));
  if (!isMapping(mine) || !isMapping(theirs)) return false;
  const stockKeys = (step: Mapping): boolean =>
    [...step.keys()].every((key) => key === "message" || STOCK_STEP_KEYS.includes(key));
  return stepsWithin(mine).every(stockKeys) && equal(meaning(mine), meaning(theirs));
}

function meaning(document: Mapping): Value {
  const pick = (from: Value | undefined, keys: string[], defaults: Record<string, Value> = {}): Value =>
    keys.map((key) => (isMapping(from) ? from.get(key) : undefined) ?? defaults[key] ?? null);
  const inputs = document.get("inputs");
  const input = (definition: Value): Value => pick(definition, ["type", "default", "enum"], { type: "string" });
  const stepDefaults = { type: "command", options: ["approve", "reject"], on_reject: "abort" };
  return [
    pick(document, ["outputs"]),
    pick(document.get("workflow"), ["integration", "model", "options"]),
    new Map([...(isMapping(inputs) ? inputs : [])].map(([name, definition]) => [name, input(definition)])),
    // The built-in one adds a shell step for the project's checks. In a project's copy, its `run` counts as an edit.
    stepsWithin(document)
      .filter((step) => step.get("type") !== "shell")
      .map((step) => pick(step, STOCK_STEP_KEYS, stepDefaults)),
  ];
}

export interface ListedWorkflow {
  id: string;
  name: string;
  version: string;
  description: string;
  source: Located["source"];
  enabled: boolean;
}

/** Every workflow that an id can name, by what its header says. None is validated. */
export function listWorkflows(where: Where): ListedWorkflow[] {
  const registry = readRegistry(where.project);
  return workflowIds(where).flatMap((id) => {
    const found = locate(id, where);
    if (!found) return [];
    const document = readYaml(found.file, new Findings());
    const header = isMapping(document) ? document.get("workflow") : undefined;
    const field = (key: string): string => renderValue((isMapping(header) && header.get(key)) || null).trim();
    const about = {
      name: field("name") || id,
      version: field("version") || "0.0.0",
      description: field("description"),
    };
    return [{ id, ...about, source: found.source, enabled: isEnabled(registry, id) }];
  });
}
