import { REWRITTEN } from "../../engine/staleness/outdated.js";
import { matcher } from "../../globs.js";
import type { Covers } from "../../workflow/model.js";
import { isDropped } from "./dropped.js";
import { isSpareName } from "./merge.js";
import type { Repository } from "./repository.js";

export type FileHistory = Pick<Repository, "has" | "changedPaths" | "read" | "preload">;

export function coverMatcher(covers: Covers<string> | undefined): (path: string) => boolean {
  return covers === undefined || covers === "diff" ? () => true : matcher(covers);
}

/** A commit, with the commit of its base that its diff was against. */
export interface Version {
  commit: string;
  fork?: string;
}

/**
 * The covered files in which the head's diff is not the one that was decided. The decided diff is first moved to the
 * base as the head has it, so a clean merge or rebase changes nothing. Without `fork`, the base is taken to be the same.
 */
export async function changedSince(
  repository: Repository,
  commits: { decided: string; fork?: string; head: string; base: string },
  covers: Covers<string> | undefined,
): Promise<string[]> {
  const { decided, head, base } = commits;
  if (decided === head && commits.fork === undefined) return [];
  if (!(await repository.has(decided))) return [REWRITTEN];
  const fork = await repository.mergeBase(head, base);
  const { expected, affected } = await moveDiff(repository, decided, commits.fork, fork);
  const changed = await withoutTicks(repository, expected, head, covers);
  return [...new Set([...affected.filter(coverMatcher(covers)), ...changed])].sort();
}

/** The covered files that differ between two commits by more than tick marks, where there is no base to allow for. */
export async function changedFiles(
  repository: FileHistory,
  decided: string,
  head: string,
  covers: Covers<string>,
): Promise<string[]> {
  return (await repository.has(decided)) ? withoutTicks(repository, decided, head, covers) : [REWRITTEN];
}

async function withoutTicks(
  repository: FileHistory,
  from: string,
  to: string,
  covers: Covers<string> | undefined,
): Promise<string[]> {
  const paths = (await repository.changedPaths(from, to)).filter(coverMatcher(covers));
  await repository.preload?.([from, to], paths.filter(isMarkdown));
  const changed: string[] = [];
  for (const path of paths) {
    if (!(isMarkdown(path) && (await onlyTicked(repository, from, to, path)))) changed.push(path);
  }
  return changed;
}

/** The tree that a commit's diff makes on another base, and the files whose diff is not the same there. */
async function moveDiff(
  repository: Repository,
  commit: string,
  from: string | undefined,
  onto: string | undefined,
): Promise<{ expected: string; affected: string[] }> {
  if (onto === undefined || onto === from) return { expected: commit, affected: [] };
  const shared = await repository.mergeBase(commit, onto);
  const lacksFormer = from !== undefined && (await isDropped(repository, from, onto));
  const merged =
    shared === onto && !lacksFormer
      ? { tree: commit, conflicts: [] }
      : await repository.merge(commit, onto, lacksFormer ? from : undefined);
  // A base that has some of the work takes that out of the diff. One that has all of it has merged it.
  const hasPart = from !== undefined && !lacksFormer && shared !== undefined && shared !== from && shared !== commit;
  const absorbed = hasPart ? await repository.changedPaths(from, shared) : [];
  // However a conflict was settled, the diff now undoes or alters someone's change.
  const conflicting = merged.conflicts.flatMap(({ paths }) => paths).filter((path) => !isSpareName(path));
  return { expected: merged.tree, affected: [...absorbed, ...conflicting] };
}

/** The covered files that a fresh clone of the head has otherwise than one of the tested commit. */
export async function differingFiles(
  repository: FileHistory,
  tested: string,
  head: string,
  covers: Covers<string>,
): Promise<string[]> {
  if (!(await repository.has(tested))) return [REWRITTEN];
  return (await repository.changedPaths(tested, head)).filter(coverMatcher(covers));
}

const TICK = /^([ \t>#]*(?:[-*+]|\d+[.)])[ \t]+)\[[xX]\]/gm;

function isMarkdown(path: string): boolean {
  return /\.(md|markdown)$/i.test(path);
}

async function onlyTicked(repository: FileHistory, from: string, to: string, path: string): Promise<boolean> {
  const [before, after] = await Promise.all([repository.read(from, path), repository.read(to, path)]);
  if (before === undefined || after === undefined || before === after) return false;
  return before.replace(TICK, "$1[ ]") === after.replace(TICK, "$1[ ]");
}
