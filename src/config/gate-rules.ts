import type { ApproverRules } from "../workflow/model.js";
import type { Config } from "./config.js";

/**
 * The more exactly a rule names the gate, the more it counts. `workflowIds` are the gate's workflow and, before it,
 * those that called it. A caller's `*` reaches the gate; its rules by id are for its own gates.
 */
export function rulesFor(
  config: Config,
  workflowIds: readonly string[],
  gateId: string,
  inWorkflow: ApproverRules,
): ApproverRules {
  const ofWorkflows = workflowIds.map((id) => config.workflows[id]?.gates);
  const forAll = [config.gates, ...ofWorkflows].map((gates) => gates?.["*"]);
  const layers = [...forAll, inWorkflow, config.gates[gateId], ofWorkflows.at(-1)?.[gateId]];
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
