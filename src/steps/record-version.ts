import type { LeftBehind } from "../engine/events.js";
import type { Outcome, VisitContext } from "../engine/performer.js";
import { isAgentType } from "../workflow/model.js";
import type { FileRules } from "./in-workspace.js";
import type { Snapshots } from "./versions.js";

/** A step in a person's own folder makes no commit. A snapshot stands in, so that a later change can be noticed. */
export async function recordVersion(
  step: FileRules,
  context: VisitContext,
  snapshots: Snapshots,
  run: () => Promise<Outcome>,
): Promise<Outcome> {
  const isAgent = isAgentType(step.type);
  // A check speaks for the files that it began with, whatever is saved in an editor while it runs.
  const tested = step.covers && !isAgent ? await snapshots.take() : undefined;
  const outcome = await run();
  if (outcome.kind !== "finished" || !(tested || isAgent || context.visit.work?.changed.length)) return outcome;
  const commit = await snapshots.take();
  const leftBehind = tested === undefined ? undefined : await findLeftBehind(context, snapshots, tested, commit);
  return { ...outcome, result: { ...outcome.result, commit: tested ?? commit, leftBehind } };
}

/** Nothing says who changed a file while a check ran. It is taken for the check's own if it is new, or changes every time. */
async function findLeftBehind(
  { run: { state }, visit }: VisitContext,
  snapshots: Snapshots,
  tested: string,
  commit: string,
): Promise<LeftBehind | undefined> {
  const changes = await snapshots.compare(tested, commit);
  if (changes.length === 0) return undefined;
  const lastTime = new Set(state.lastResults.get(visit.key)?.result.leftBehind?.changed);
  const own = changes.filter(({ path, isNew }) => isNew || lastTime.has(path) || state.leftBehind.has(path));
  return { commit, changed: changes.map(({ path }) => path), own: own.map(({ path }) => path) };
}
