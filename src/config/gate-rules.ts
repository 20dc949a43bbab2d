import type { ApproverRules } from "../workflow/model.js";
import type { Config } from "./config.js";

/** The more exactly a rule names the gate, the more it counts. */
export function rulesFor(config: Config, workflowId: string, gateId: string, inWorkflow: ApproverRules): ApproverRules {
  const ofWorkflow = config.workflows[workflowId]?.gates;
  const layers = [config.gates["*"], ofWorkflow?.["*"], inWorkflow, config.gates[gateId], ofWorkflow?.[gateId]];
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
