import { isAgentType } from "../../workflow/model.js";
import { isRejection } from "../decide.js";
import type { Decision, GateRequest, StepResult, Work } from "../events.js";
import { enclosingItems, isAside, isSuperseded, type RunState, type Visit, workKeys } from "../state.js";
import { latestResultOf, listDocuments } from "./documents.js";

/** Noted so that a change by the run itself can be told from a person's. */
export function noteWrites(state: RunState, visit: Visit, { changed, commit }: Work): void {
  if (isAside(visit)) return;
  // The commit of a fan-out's item need not have the file as it will be once all items are merged.
  const isItem = enclosingItems(state, visit.path).length > 0;
  const write = { order: visit.order, after: state.length, files: changed, commit: isItem ? undefined : commit };
  for (const file of changed) state.lastWrites.set(file, write);
  if (write.commit === undefined && changed.length > 0) state.unsettledWrites.push(write);
}

export function noteResult(state: RunState, visit: Visit, result: StepResult): void {
  const { status, leftBehind } = result;
  const commit = leftBehind?.commit ?? result.commit;
  visit.endedAfter = state.length;
  // A later round may pass on the same files, but a person must hear of the fault and of what was said to it.
  if (result.verdict === "rejected" || (status === "failed" && result.covers)) forgetRecheck(state);
  if (state.revisions.size > 0 && status === "completed") state.revisions.delete(workKeyOf(state, visit));
  if (commit === undefined || visit.stepType === "gate") return;
  for (const file of leftBehind?.own ?? []) state.leftBehind.set(file, commit);
  if (enclosingItems(state, visit.path).length > 0) return;
  for (const write of state.unsettledWrites.splice(0)) write.commit = commit;
}

/**
 * The visit whose work a skipped step leaves in place, and which a changed document must still have revised. A step that
 * its own condition skipped would be skipped again, and a person who skips a revision that is due has said not to revise.
 */
export function findStandingVisit(state: RunState, skipped: Visit): Visit | undefined {
  const { key, path } = skipped;
  if (state.orders.get(key) !== "skip" || state.revisions.has(key)) return undefined;
  return enclosingItems(state, path).length === 0 ? state.lastResults.get(key)?.visit : undefined;
}

export function noteKept(state: RunState, { request }: Visit, { keptBy, commit }: Decision): void {
  const covers = (request as GateRequest | undefined)?.covers;
  if (keptBy === undefined || commit === undefined || covers === undefined || covers === "diff") return;
  state.kept.push({ covers, commit, after: state.length });
}

/** Before the run goes back for a changed document: remembers what its agents last saw, and what people approved. */
export function noteOutdated(state: RunState, from: Visit, since: string): void {
  noteRevisions(state, from, since);
  forgetRecheck(state);
  noteApprovals(state, from);
}

function noteApprovals(state: RunState, from: Visit, recheck?: boolean): void {
  for (const visit of state.visits.values()) {
    if (visit.order < from.order || isAside(visit)) continue;
    const { request, decision, asking, key } = visit;
    const workKey = workKeyOf(state, visit);
    if (request?.kind === "gate" && decision && !isRejection(decision.choice) && !isSuperseded(state, visit.path))
      state.earlierApprovals.set(workKey, { key, request, decision, asking, recheck });
  }
}

/** Once a change has been asked for or a fault found, the gate must show what came of that, even if no file differs. */
function forgetRecheck({ earlierApprovals }: RunState): void {
  for (const [workKey, { recheck }] of earlierApprovals) if (recheck) earlierApprovals.delete(workKey);
}

/** Before the run goes back over a step that wrote documents: the agents after it must hear what it then changes. */
export function noteRewound(state: RunState, from: Visit, recheck?: boolean): void {
  if (recheck) noteApprovals(state, from, true);
  else forgetRecheck(state);
  const { sources } = listDocuments(state);
  const author = sources.find(({ visit }) => visit.order >= from.order && visit.stepType !== "gate")?.visit;
  const since = author && (latestResultOf(author)?.commit ?? author.work?.commit);
  if (author && since !== undefined) noteRevisions(state, author, since, author.key);
}

/** Remembers the commit that each agent from this visit on last saw. An agent that has not worked yet revises nothing. */
function noteRevisions(state: RunState, from: Visit, since: string, except?: string): void {
  const note = (workKey: string, key: string, commit: string | undefined): void => {
    if (key === except || !(state.lastWork.has(workKey) || state.lastResults.has(key))) return;
    state.revisions.set(workKey, { key, since: commit ?? state.revisions.get(workKey)?.since ?? since });
  };
  // Steps that the run has already gone back over have no visit, but their work is still there.
  const results = [...state.lastResults];
  const first = results.findIndex(([, { path }]) => (state.visits.get(path)?.order ?? 0) >= from.order);
  for (const [key, { path, type, result }] of first < 0 ? [] : results.slice(first))
    if (isAgentType(type) && !state.visits.has(path)) note(key, key, result.commit);
  for (const visit of state.visits.values())
    if (visit.order >= from.order && !isAside(visit) && isAgentType(visit.stepType))
      note(workKeyOf(state, visit), visit.key, latestResultOf(visit)?.commit);
}

export function uphold(state: RunState, visit: Visit): void {
  const approval = state.earlierApprovals.get(workKeyOf(state, visit));
  if (!approval) throw new Error(`the gate ${visit.path} has no earlier approval to uphold`);
  visit.request = approval.request;
  visit.decision = approval.decision;
  visit.asking = approval.asking;
  forgetApproval(state, visit);
}

export function forgetApproval(state: RunState, visit: Visit): void {
  if (state.earlierApprovals.size > 0) state.earlierApprovals.delete(workKeyOf(state, visit));
}

export function workKeyOf(state: RunState, { path, key }: Visit): string {
  return workKeys(state, path, key)[0];
}
