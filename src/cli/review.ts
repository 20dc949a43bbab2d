import { allSteps, type Workflow } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import { indent } from "./terminal.js";

/** The code that a workflow would run, for a person to read first. Empty when it has none. */
export function codeIn(workflow: Workflow): string[] {
  return [...allSteps(workflow.steps)].flatMap((step) => {
    if (step.type === "custom") return `Step "${step.id}" runs ${step.entry}`;
    if (step.type !== "shell") return [];
    const variables = [...step.env].map(([name, value]) => `${name}=${renderValue(value.source)}`);
    return `Shell step "${step.id}":\n${indent([...variables, step.run.source].join("\n"), "  │ ")}`;
  });
}
