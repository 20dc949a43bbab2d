import type { Config } from "../config/config.js";
import { ProblemError } from "../problem.js";
import { coerceInput, resolveInputs, splitAssignment } from "../workflow/inputs.js";
import type { Workflow } from "../workflow/model.js";
import type { ProjectFiles } from "../workflow/project-files.js";
import { projectIntegration } from "../workflow/registry.js";
import { renderValue } from "../workflow/render.js";
import { didYouMean } from "../workflow/suggest.js";
import type { Mapping } from "../workflow/value.js";
import { ask } from "./ask.js";
import { tell, warn } from "./terminal.js";

export function typedInputs(assignments: readonly string[] = []): Map<string, string> {
  return new Map(
    assignments.map((text) => {
      const pair = splitAssignment(text);
      if (pair) return pair;
      throw new ProblemError({
        code: "input.invalid",
        message: `The input "${text}" has no "=".`,
        next: "Write -i key=value.",
      });
    }),
  );
}

/** The inputs that the configuration gives a workflow, as if they were typed. */
export function configuredInputs({ id }: Workflow, config: Config): [string, string][] {
  return Object.entries(config.workflows[id]?.inputs ?? {}).map(([name, value]) => [name, String(value)]);
}

/** Asks for each required input that has no value yet, until the person gives one that fits or leaves. */
export async function askForInputs(workflow: Workflow, given: Mapping): Promise<[string, string][]> {
  const answers: [string, string][] = [];
  for (const [name, input] of workflow.inputs) {
    if (!input.required || input.default !== undefined || given.has(name)) continue;
    const hint = input.enum?.map(renderValue).join(", ") ?? (input.type === "string" ? undefined : input.type);
    for (;;) {
      const typed = await ask(`${input.prompt ?? `${name}:`}${hint ? ` (${hint})` : ""}`);
      if (typed === undefined) return answers;
      if (typed === "") continue;
      const result = coerceInput(name, input, typed);
      if ("value" in result) {
        answers.push([name, typed]);
        break;
      }
      tell(`It ${result.fault}`);
    }
  }
  return answers;
}

export function completeInputs(
  workflow: Workflow,
  given: Mapping,
  { project, config, stored }: { project: ProjectFiles; config: Config; stored?: Mapping },
): { inputs: Mapping; given: Mapping } {
  const integration = workflow.inputs.has("integration")
    ? (config.workflows[workflow.id]?.agent ?? config.agent ?? projectIntegration(project))
    : undefined;
  const result = resolveInputs(workflow, given, { integration, stored });
  if ("problem" in result) throw new ProblemError(result.problem);
  for (const name of result.ignored) {
    warn(`The workflow has no input "${name}", so it was ignored.${didYouMean(name, workflow.inputs.keys())}`);
  }
  return result;
}
