import { STEP_TYPES } from "../../methods/step-registry.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { listStepPackages } from "../../workflow/custom-steps.js";
import type { CliContext } from "../context.js";
import { say, table } from "../terminal.js";

export function list({ root }: CliContext): void {
  const rows = listStepPackages(folderProject(root), STEP_TYPES).map((step) => [
    step.typeKey,
    "entry" in step ? step.entry : `found, ${step.fault}`,
  ]);
  say(`Built in: ${[...STEP_TYPES.keys()].join(", ")}`);
  say(rows.length > 0 ? table(rows) : "No custom step types are installed.");
}
