import type { Work } from "../engine/events.js";
import { listRequestsFor } from "../engine/fold-words.js";
import type { VisitContext } from "../engine/performer.js";
import { workKeyOf } from "../engine/staleness/fold-changes.js";
import { type ChangeRequest, workKeys } from "../engine/state.js";
import { siblingKey } from "../engine/step-keys.js";
import { decodeMapping, toPlain } from "../workflow/value.js";

/** The requests for changes that sent the run back to this step, or to a step around it. Oldest first. */
export function listFeedback({ run, visit }: VisitContext): ChangeRequest[] {
  return listRequestsFor(run.state, visit.path);
}

/** The latest work of a step of the same workflow, as seen from this visit. */
export function findLastWork(context: VisitContext, stepId: string): Work | undefined {
  return context.run.state.lastWork.get(findWorkKey(context, stepId) ?? "");
}

/** The key of that work in `lastWork`. */
export function findWorkKey({ run: { state }, visit }: VisitContext, stepId: string): string | undefined {
  return workKeys(state, visit.path, siblingKey(visit, stepId)).find((candidate) => state.lastWork.has(candidate));
}

/** Whether the run began on a branch that had work already, and this step has yet to go over that. */
export function findsEarlierWork({ run: { state }, visit }: VisitContext): boolean {
  return state.start.earlier !== undefined && !state.lastResults.has(visit.key);
}

/** Set when the step is done again because a document has changed, with the commit that it last saw. */
export function findRevision({ run: { state }, visit }: VisitContext): { since: string } | undefined {
  return state.revisions.get(workKeyOf(state, visit));
}

/** What this step gave at its last visit. */
export function readLastOutput<Output>({ run, visit }: VisitContext): Partial<Output> {
  const last = run.state.lastResults.get(visit.key)?.result.output;
  return last === undefined ? {} : (toPlain(decodeMapping(last)) as Partial<Output>);
}
