import { matcher } from "../../globs.js";
import type { Covers } from "../../workflow/model.js";
import type { RunState, Visit } from "../state.js";
import { type Documents, findRestart, globFor, latestResultOf, listDocuments, namedCoversOf } from "./documents.js";

/** Stands for the changed files when the commit to compare with no longer exists. */
export const REWRITTEN = "(the commit is gone)";

/** The covered files that differ between a commit and the work as it is now. */
export type ChangedSince = (commit: string, covers: Covers<string>) => Promise<string[]>;

/** Work that was done before a document changed. */
export interface Outdated {
  /** The visit from which the run is to be done again. */
  from: Visit;
  /** The commit at which that work was done. */
  since: string;
  changed: string[];
  /** The visits that rest on the changed documents. */
  derived: Visit[];
  /** The gates that must first approve the change. */
  gates: Visit[];
}

export async function findOutdated(state: RunState, changedSince: ChangedSince): Promise<Outdated | undefined> {
  const documents = listDocuments(state);
  let first: Pick<Outdated, "from" | "since"> | undefined;
  const changed = new Set<string>();
  const gates = new Set<Visit>();
  for (const { visit: source, globs } of documents.sources) {
    // Everything after the first derived visit is done again with it, so only that one is compared.
    const next = documents.derived.find(({ order }) => order > source.order);
    const derived = next?.standsFor ?? next;
    const since = derived && (latestResultOf(derived)?.commit ?? derived.work?.commit);
    if (!next || !derived || since === undefined) continue;
    const files = await listChanges({ state, documents, changedSince }, { source, derived, since, globs });
    if (files.length === 0) continue;
    const from = findRestart(state, next, source);
    if (!first || from.order < first.from.order) first = { from, since };
    for (const file of files) changed.add(file);
    for (const gate of await listOpenGates(state, files, source, changedSince)) gates.add(gate);
  }
  if (!first) return undefined;
  const { order } = first.from;
  return {
    ...first,
    changed: [...changed],
    derived: documents.derived.filter((visit) => visit.order >= order),
    gates: [...gates],
  };
}

interface Search {
  state: RunState;
  documents: Documents;
  changedSince: ChangedSince;
}

interface Derivation {
  source: Visit;
  globs: readonly string[];
  derived: Visit;
  since: string;
}

/** The source's files that have changed under the derived visit, less the changes that need no new work. */
async function listChanges(search: Search, { source, globs, derived, since }: Derivation): Promise<string[]> {
  const { state, changedSince } = search;
  const files = await changedSince(since, globs);
  if (files[0] === REWRITTEN) {
    // With nothing to compare, only a gate that had to be asked again shows that a document may have changed.
    const wasAskedAgain = source.stepType === "gate" && (source.asking ?? Infinity) > (derived.endedAfter ?? 0);
    const isKept = state.kept.some(({ after }) => after > (source.asking ?? Infinity));
    return wasAskedAgain && !isKept ? [...globs] : [];
  }
  const changed: string[] = [];
  for (const file of files) {
    const excuse = [findOwnWrite(search, derived, file), findKept(state, derived, file)]
      .filter((version) => version !== undefined)
      .sort((a, b) => b.after - a.after)[0];
    if (!excuse) changed.push(file);
    else if (excuse.commit && (await changedSince(excuse.commit, [globFor(file)])).includes(file)) changed.push(file);
  }
  return changed;
}

/** A version of a file that makes no work stale. It has no commit while the step that writes it is not done. */
interface Excuse {
  commit?: string;
  after: number;
}

/** What the run's own later steps write is on purpose, unless one that builds other files changes an approved document. */
function findOwnWrite({ state, documents }: Search, derived: Visit, file: string): Excuse | undefined {
  const write = state.lastWrites.get(file);
  if (!write || write.order < derived.order) return undefined;
  if (write.order > derived.order && write.after < (derived.endedAfter ?? 0)) return undefined;
  const wasApproved = documents.sources.some(
    ({ visit, globs }) => visit.stepType === "gate" && visit.order < write.order && matcher(globs)(file),
  );
  const builds = !write.files.every(documents.isWithDocuments);
  return wasApproved && builds && write.order > derived.order ? undefined : write;
}

/** The latest version of a file for which a person has said that this visit's work still holds. */
export function findKept({ kept }: RunState, visit: Visit, file: string): Required<Excuse> | undefined {
  return kept.findLast(({ covers, after }) => after > (visit.endedAfter ?? 0) && matcher(covers)(file));
}

/** The gates that cover any of the files, and have yet to pass them as they are now. */
async function listOpenGates(
  state: RunState,
  files: readonly string[],
  source: Visit,
  changedSince: ChangedSince,
): Promise<Visit[]> {
  const open: Visit[] = [];
  for (const gate of state.visits.values()) {
    const covers = namedCoversOf(gate);
    if (!covers || gate.result?.status === "skipped" || !(gate === source || files.some(matcher(covers)))) continue;
    const { decision, result } = gate;
    if (result) continue;
    if (!decision || (decision.commit && (await changedSince(decision.commit, covers)).length > 0)) open.push(gate);
  }
  return open;
}
