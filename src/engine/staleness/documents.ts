import { type Covers, isAgentType } from "../../workflow/model.js";
import { decodeMapping, isMapping } from "../../workflow/value.js";
import type { GateRequest, StepResult } from "../events.js";
import { enclosingItems, isAside, isSuperseded, isWithin, type RunState, type Visit, workKeys } from "../state.js";

/** A step that wrote documents, or a gate that covers some. Later work rests on them. */
export interface Source {
  visit: Visit;
  globs: readonly string[];
}

export interface Documents {
  sources: Source[];
  /** The finished visits that wrote files of their own or gave an agent's verdict, or stand for one that did, oldest first. */
  derived: Visit[];
  /** Whether a file is a document, or lies among them in the feature's folder. */
  isWithDocuments(file: string): boolean;
}

/** The result that a visit has, or had until it went stale. */
export function latestResultOf(visit: Visit): StepResult | undefined {
  return visit.result ?? visit.stale?.result;
}

/** The files that a gate covers by name. A gate that covers the whole diff names none. */
export function namedCoversOf(visit: Visit): readonly string[] | undefined {
  if (visit.stepType !== "gate") return undefined;
  const covers: Covers<string> | undefined =
    (visit.request as GateRequest | undefined)?.covers ?? latestResultOf(visit)?.covers;
  return covers === "diff" ? undefined : covers;
}

export function globFor(file: string): string {
  return file.replace(/[\\*?[\]{}()!@+|]/g, "\\$&");
}

/**
 * A document is a file that a gate covers by name, that an agent step names in `produces`, or that an agent wrote as
 * Markdown in the feature's folder. The last needs no key, so it also finds those of a Spec Kit workflow file.
 */
export function listDocuments(state: RunState): Documents {
  const folder = featureFolderOf(state);
  const isInFolder = (file: string): boolean => folder !== undefined && file.startsWith(`${folder}/`);
  const authors = new Map<string, string>();
  const sources = new Map<string, Source>();
  const derived: Visit[] = [];
  for (const visit of state.visits.values()) {
    const { key, path, stepType } = visit;
    const covered = namedCoversOf(visit);
    const isItem = enclosingItems(state, path).length > 0;
    if (covered && !isItem && !isSuperseded(state, path)) sources.set(key, { visit, globs: covered });
    const result = latestResultOf(visit.standsFor ?? visit);
    if (stepType === "gate" || isAside(visit) || result?.status !== "completed") continue;

    // A step that revised its work and changed nothing still stands for the files of its earlier visits.
    const written = state.lastWork.get(workKeys(state, path, key)[0])?.changed ?? [];
    const isAgent = isAgentType(stepType);
    // A step that only edits the documents of others, as by writing answers or ticks into them, derives nothing.
    const own = written.filter((file) => (authors.get(file) ?? key) === key);
    if (own.length > 0 || (isAgent && result.verdict !== undefined)) derived.push(visit);
    if (!isAgent || isItem || visit.standsFor) continue;
    const documents = own.filter((file) => result.produced?.includes(file) || (isInFolder(file) && isMarkdown(file)));
    for (const file of documents) authors.set(file, key);
    if (documents.length > 0) sources.set(key, { visit, globs: documents.map(globFor) });
  }
  return { sources: [...sources.values()], derived, isWithDocuments: (file) => authors.has(file) || isInFolder(file) };
}

/**
 * Where the run goes back to, to have a visit done again for a changed document. A loop, a fan-out or a call around it
 * starts over as a whole, since its steps only make sense together.
 */
export function findRestart(state: RunState, visit: Visit, source: Visit): Visit {
  const parts = visit.path.split(":");
  const around = parts.flatMap((_, index) => state.visits.get(parts.slice(0, index + 1).join(":")) ?? []);
  return around.find(({ path }) => !isWithin(source.path, path)) ?? visit;
}

function isMarkdown(file: string): boolean {
  return /\.(md|markdown)$/i.test(file);
}

function featureFolderOf({ start }: RunState): string | undefined {
  const context = decodeMapping(start.roots).get("context");
  const folder = isMapping(context) ? context.get("feature_dir") : undefined;
  return typeof folder === "string" ? folder : undefined;
}
