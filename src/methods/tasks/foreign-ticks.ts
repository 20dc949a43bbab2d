import type { VisitContext } from "../../engine/performer.js";
import type { Visit } from "../../engine/state.js";
import { isAgentType } from "../../workflow/model.js";
import { decodeMapping, toPlain } from "../../workflow/value.js";
import type { Checkbox } from "../specs/model.js";
import { rewrite } from "./feature.js";

export function clearTicks(root: string, file: string, items: readonly { box: Checkbox }[]): void {
  if (items.length === 0) return;
  rewrite(root, file, (text) => {
    const pieces = text.split(/(?<=\n|\r(?!\n))/);
    for (const { box } of items) pieces[box.line - 1] = (pieces[box.line - 1] as string).replace(/\[x\]/i, "[ ]");
    return pieces.join("");
  });
}

/** The agent steps that have changed files since a step of one of these types last finished, oldest first. */
export function agentsSince({ run, visit }: VisitContext, ...types: string[]): Visit[] {
  const earlier = [...run.state.visits.values()].filter(({ order }) => order < visit.order);
  const last = earlier.findLastIndex(
    ({ stepType, result }) => types.includes(stepType) && result?.status === "completed",
  );
  return earlier.slice(last + 1).filter(({ stepType, work }) => isAgentType(stepType) && work?.changed.length);
}

/** The last output of each step of a type. These outlast a request for changes, which drops the visits. */
export function lastOutputs<Output>({ run }: VisitContext, type: string): Partial<Output>[] {
  const results = [...run.state.lastResults.values()].filter((each) => each.type === type);
  return results.map(({ result }) => toPlain(decodeMapping(result.output)) as Partial<Output>);
}
