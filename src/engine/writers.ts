import { isAgentType } from "../workflow/model.js";
import type { GateRequest } from "./events.js";
import { judgements, lastGate } from "./gates/verdicts.js";
import { listDocuments, namedCoversOf } from "./staleness/documents.js";
import { workKeyOf } from "./staleness/fold-changes.js";
import { enclosingItems, isAside, type RunState, type Visit } from "./state.js";
import type { StepKey } from "./step-keys.js";

/** The last gate that was put to people and decided. */
export function findLastDecidedGate(state: RunState): Visit | undefined {
  return judgements(state).findLast(({ request, decision }) => request?.kind === "gate" && decision);
}

export function findRework(state: RunState, gate: Visit | undefined): Visit | undefined {
  const path = (gate?.request as GateRequest | undefined)?.rework;
  return path === undefined ? undefined : state.visits.get(path);
}

/**
 * The visit that a request for changes goes to when nothing says what it is about: the last agent step that wrote code,
 * or else any file. Work since the last gate comes first. `begun` is a step that may write and has not finished.
 */
export function findLastWriter(state: RunState, begun?: Visit): Visit | undefined {
  const { isWithDocuments } = listDocuments(state);
  const listWritten = (visit: Visit): string[] => state.lastWork.get(workKeyOf(state, visit))?.changed ?? [];
  const wroteCode = (visit: Visit): boolean => !listWritten(visit).every(isWithDocuments);
  const writers = [...state.visits.values()].filter(
    (visit) => isAgentVisit(visit) && visit.result?.status !== "skipped" && listWritten(visit).length > 0,
  );
  const gate = findLastDecidedGate(state);
  const recent = writers.filter(({ order }) => order > (gate?.order ?? 0));
  const writer = recent.findLast(wroteCode) ?? recent.at(-1) ?? begun;
  if (writer) return liftToFanOut(state, writer);
  const coder = writers.findLast(wroteCode);
  const isOnDocuments = gate !== undefined && namedCoversOf(gate) !== undefined;
  return coder && isOnDocuments ? liftToFanOut(state, coder) : findRework(state, gate ?? lastGate(state));
}

/** The key of the agent step that first wrote one of these documents. Undefined when none of the files is one. */
export function findDocumentAuthor(state: RunState, files: readonly string[]): StepKey | undefined {
  const documents = new Set(files.filter(listDocuments(state).isWithDocuments));
  return listAgentWork(state).find(({ changed }) => changed.some((file) => documents.has(file)))?.key;
}

/** The key of the last agent step that wrote one of these files. */
export function findLastAuthor(state: RunState, files: readonly string[]): StepKey | undefined {
  const wanted = new Set(files);
  return listAgentWork(state).findLast(({ changed }) => changed.some((file) => wanted.has(file)))?.key;
}

/** The key of the last agent step that wrote anything but documents. */
export function findCodeAuthor(state: RunState): StepKey | undefined {
  const { isWithDocuments } = listDocuments(state);
  return listAgentWork(state).findLast(({ changed }) => !changed.every(isWithDocuments))?.key;
}

/** A fan-out's items only make sense together, so it is done again as a whole. */
export function liftToFanOut(state: RunState, visit: Visit): Visit {
  return state.visits.get(enclosingItems(state, visit.path)[0]?.fanOut ?? visit.path) ?? visit;
}

/**
 * Also the work that the run has gone back over, in the order in which the steps first worked. Settling a conflict is
 * left out, since the run cannot go back to that.
 */
function listAgentWork({ lastWork, lastResults }: RunState): { key: StepKey; changed: string[] }[] {
  return [...lastWork.values()].filter(({ key }) => {
    const last = lastResults.get(key);
    return last && isAgentType(last.type) && !isAside(last.visit);
  });
}

function isAgentVisit(visit: Visit): boolean {
  return isAgentType(visit.stepType) && !isAside(visit);
}
