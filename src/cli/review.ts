import { STEP_TYPES } from "../methods/step-registry.js";
import { allSteps, isCustomStep, type Workflow } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import { indent } from "./terminal.js";

/** The code that a workflow would run, for a person to read first. Empty when it has none. */
export function codeIn(workflow: Workflow): string[] {
  const code = [...allSteps(workflow.steps)].flatMap((step) => {
    if (isCustomStep(step)) return `Step "${step.id}" runs ${step.entry}`;
    const described = STEP_TYPES.get(step.type)?.describeCode?.(step);
    return described ? `${described.title}:\n${indent(described.code, "  │ ")}` : [];
  });
  if (code.length === 0 || workflow.vars.size === 0) return code;
  const vars = [...workflow.vars].map(([name, { source }]) => `${name}: ${renderValue(source)}`);
  return [...code, `Named expressions, which that code may use:\n${indent(vars.join("\n"), "  │ ")}`];
}
