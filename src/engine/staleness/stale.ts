import type { Covers } from "../../workflow/model.js";
import { isProgramResult, judgements } from "../gates/verdicts.js";
import type { Run } from "../run.js";
import { isUnmerged, type RunState, statusOf, type Visit } from "../state.js";
import { globFor, namedCoversOf } from "./documents.js";
import { type ChangedSince, findKept, findOutdated } from "./outdated.js";

export interface Stale {
  visit: Visit;
  /** Empty for an approval that was withdrawn. */
  changed: string[];
}

const MAX_STORED_NAMES = 100;

/** `judged` is given when the commit is that of this visit's result, which also holds only for its base. */
type Comparison = (commit: string, covers: Covers<string>, judged?: Visit) => Promise<string[]>;

/** How an interface compares a commit with the work as it is now. */
export interface Comparisons {
  /** Tick marks and a clean merge of the base are no change. */
  changedSince: Comparison;
  /** Any difference counts. */
  differsFrom: Comparison;
}

/** The decisions and verdicts whose files have changed. `commitOf` gives the commit that a result holds for. */
export async function findStale(
  state: RunState,
  comparisons: Comparisons,
  commitOf: (visit: Visit) => string | undefined = (visit) => visit.result?.commit,
): Promise<Stale[]> {
  const stale: Stale[] = [];
  for (const visit of judgements(state)) {
    const [covers, commit] = [visit.result?.covers, commitOf(visit)];
    if (covers === undefined || commit === undefined || isUnmerged(state, visit.path)) continue;
    const compare = isProgramResult(visit) ? comparisons.differsFrom : comparisons.changedSince;
    const changed: string[] = [];
    for (const file of await compare(commit, covers, visit)) {
      const excused = findExcusedCommit(state, visit, file);
      if (excused === undefined || (await compare(excused, [globFor(file)])).length > 0) changed.push(file);
    }
    if (changed.length > 0) stale.push({ visit, changed });
  }
  return stale;
}

function findExcusedCommit(state: RunState, visit: Visit, file: string): string | undefined {
  if (visit.stepType === "gate") return undefined;
  // A person can say that a review still holds. Only running a test again can say that it still passes.
  const kept = isProgramResult(visit) ? undefined : findKept(state, visit, file);
  // In a person's folder, checks that each leave a report behind would otherwise make each other stale for ever.
  return kept?.commit ?? state.leftBehind.get(file);
}

/**
 * Has the run do again what no longer holds. A changed document goes to its gate first. Once no gate waits for it, the
 * run goes back to the first work that rests on it.
 */
export async function reopenStale(run: Run, stale: readonly Stale[], changedSince: ChangedSince): Promise<void> {
  const { state } = run;
  if (!mayGoBack(state)) return;
  const reopen = ({ visit, changed }: Stale): void => {
    if (state.visits.get(visit.path) === visit && visit.result)
      run.record({ type: "reopened", path: visit.path, changed: changed.slice(0, MAX_STORED_NAMES) });
  };
  const isGate = ({ visit }: Stale): boolean => visit.stepType === "gate";
  for (const gate of stale.filter(({ visit }) => namedCoversOf(visit))) reopen(gate);

  const outdated = await findOutdated(state, changedSince);
  if (!mayGoBack(state) || (outdated && state.visits.get(outdated.from.path) !== outdated.from)) return;
  if (outdated?.gates.length === 0) {
    const { from, since, changed } = outdated;
    run.record({ type: "outdated", path: from.path, since, changed: changed.slice(0, MAX_STORED_NAMES) });
  }
  // Whoever approves the document may say that the reviews of the work still hold, so those wait for the answer.
  const isAsking = outdated !== undefined && outdated.gates.length > 0;
  for (const other of stale) if (!isAsking || isGate(other) || isProgramResult(other.visit)) reopen(other);
}

/** A command may pause or end the run while files are being compared, and going back would undo that. */
function mayGoBack(state: RunState): boolean {
  return ["running", "waiting", "completed"].includes(statusOf(state));
}
