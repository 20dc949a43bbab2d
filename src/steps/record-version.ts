import type { Outcome, VisitContext } from "../engine/performer.js";
import { isAgentType } from "../workflow/model.js";
import type { FileRules } from "./in-workspace.js";
import type { Versions } from "./versions.js";

/** A step in a person's own folder makes no commit. A snapshot stands in, so that a later change can be noticed. */
export async function recordVersion(
  step: FileRules,
  { visit }: VisitContext,
  versions: Versions,
  run: () => Promise<Outcome>,
): Promise<Outcome> {
  const before = step.covers && (await versions.snapshot?.());
  const outcome = await run();
  const isNeeded = step.covers || isAgentType(step.type) || visit.work?.changed.length;
  if (outcome.kind !== "finished" || !isNeeded) return outcome;
  const commit = await versions.snapshot?.();
  const leftBehind = before ? await versions.changedSince(before, "diff") : [];
  return { ...outcome, result: { ...outcome.result, commit, ...(leftBehind.length > 0 && { leftBehind }) } };
}
