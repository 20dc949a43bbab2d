import { ProblemError } from "../problem.js";
import { Findings } from "./diagnostics.js";
import { readDocument } from "./format/document.js";
import type { StepFormats } from "./format/step-format.js";
import type { Bundle, BundleSource, Workflow, WorkflowSource } from "./model.js";
import { decodeMapping } from "./value.js";

/** Reads a stored bundle again. Nothing is checked beyond what it takes to build the steps. */
export function compileBundle({ root, callees, customSteps }: BundleSource, stepTypes: StepFormats): Bundle {
  const compile = ({ id, dir, document }: WorkflowSource): Workflow => {
    const findings = new Findings();
    const customStep = (type: string): { entry: string } | { fault: string } => {
      const entry = Object.hasOwn(customSteps, type) ? customSteps[type] : undefined;
      return entry === undefined ? { fault: "which this version of Towpath does not know." } : { entry };
    };
    const workflow = readDocument(decodeMapping(document), dir, { findings, customStep, stepTypes });
    if (workflow && findings.errors.length === 0) return { ...workflow, id };
    throw new ProblemError({
      code: "workflow.invalid",
      message: `The run's stored copy of workflow "${id}" cannot be read.`,
      next: "Use the version of Towpath that started the run, or start a new run.",
      detail: findings.errors.map(({ message }) => message).join("\n"),
    });
  };
  return { root: compile(root), callees: new Map(callees.map((callee) => [callee.id, compile(callee)])) };
}
