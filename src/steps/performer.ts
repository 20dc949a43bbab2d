import { join, resolve } from "node:path";
import type { Outcome, Performer, VisitContext } from "../engine/performer.js";
import { isCustomStep, type Step } from "../workflow/model.js";
import type { StepHost } from "./host.js";
import { openWorkspace } from "./in-workspace.js";

const CATALOG = "catalog:";

export function createPerformer(host: StepHost): Performer {
  return {
    perform: (step, context) => perform(step, context, host),
    merge: async (isolation) => (await openWorkspace(host, isolation.slice(0, -1))).merge(isolation.at(-1) as string),
    folderOf: ({ dir }) =>
      dir.startsWith(CATALOG) ? join(host.catalogFolder, dir.slice(CATALOG.length)) : resolve(host.rulesFolder, dir),
  };
}

async function perform(step: Step, context: VisitContext, host: StepHost): Promise<Outcome> {
  if (host.isRunner && step.traits.cost !== "none")
    (await import("./install-ahead.js")).installAhead(step, context, host);
  const { run, describeInputs } = host.stepTypes.get(step.type) ?? {};
  if (run) {
    const inputs = describeInputs?.(step, context.scope);
    if (inputs === undefined) return run(step, context, host);
    return (await import("./reuse-result.js")).reuseOrRun(inputs, context, host, () => run(step, context, host));
  }
  if (isCustomStep(step)) return (await import("./custom.js")).runCustom(step, context, host);
  throw new Error(`the step type "${step.type}" has no way to run`);
}
