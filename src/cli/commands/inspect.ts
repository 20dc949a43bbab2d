import { STEP_TYPES } from "../../methods/step-registry.js";
import { ProblemError } from "../../problem.js";
import { loadBundle } from "../../workflow/load.js";
import { requirementsOf } from "../../workflow/requirements.js";
import type { CliContext } from "../context.js";
import { mermaid } from "../graph.js";
import { accepted, loadNamed, targetOf, whereOf } from "../target.js";
import { say, sayJson } from "../terminal.js";

export async function validate(cli: CliContext, name: string, { json }: { json?: boolean }): Promise<number> {
  const result = loadBundle(await targetOf(name, cli), whereOf(cli), STEP_TYPES);
  if (!json) {
    say([`${name} is valid.`, ...requirementsOf(accepted(result).bundle.root)].join("\n"));
    return 0;
  }
  if (!("problem" in result)) {
    sayJson({ valid: true, errors: [], warnings: result.warnings });
    return 0;
  }
  if (result.diagnostics.length === 0) throw new ProblemError(result.problem);
  sayJson({ valid: false, errors: result.diagnostics, warnings: [] });
  return 1;
}

export async function graph(cli: CliContext, name: string): Promise<void> {
  say(mermaid((await loadNamed(name, cli)).bundle.root));
}
