import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { loadBundle } from "../../src/workflow/load.js";
import { fromPlain } from "../../src/workflow/value.js";

export function memoryFiles(files = {}) {
  return {
    read: (path) => files[path],
    list: (folder) => {
      const prefix = folder ? `${folder}/` : "";
      const inside = Object.keys(files).filter((path) => path.startsWith(prefix));
      return [...new Set(inside.map((path) => path.slice(prefix.length).split("/")[0]))].sort();
    },
  };
}

export function where(project = {}, catalog = {}) {
  return { project: memoryFiles(project), catalog: memoryFiles(catalog) };
}

/** A workflow file whose `steps` start on line 3. */
export function workflowText(steps, { id = "w", more = "" } = {}) {
  return `workflow: {id: ${id}, name: W}\nsteps:\n${steps.map((step) => `  - ${step}\n`).join("")}${more}`;
}

export function loadText(text, { beside = {}, project = {} } = {}): any {
  return loadBundle({ text, file: "w.yml", dir: "/w", files: memoryFiles(beside) }, where(project), STEP_TYPES);
}

export function scopeOf({ inputs = {}, steps = {}, roots = {}, untrusted = [] }: any = {}): any {
  const table = fromPlain(steps) as any;
  return {
    inputs: fromPlain(inputs),
    steps: { get: (id) => table.get(id), ids: () => table.keys() },
    roots: fromPlain(roots),
    untrustedInputs: new Set(untrusted),
    untrustedRoots: new Set(["issue", "fan_in"]),
  };
}

export function problemFrom(work) {
  try {
    work();
  } catch (error: any) {
    if (error.problem) return error.problem;
    throw error;
  }
  return undefined;
}
