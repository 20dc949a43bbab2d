import { REWRITTEN } from "../../engine/staleness/outdated.js";
import { matcher } from "../../globs.js";
import type { Covers } from "../../workflow/model.js";
import type { Repository } from "./repository.js";

export type FileHistory = Pick<Repository, "has" | "changedPaths" | "read">;

export function coverMatcher(covers: Covers<string> | undefined): (path: string) => boolean {
  return covers === undefined || covers === "diff" ? () => true : matcher(covers);
}

/**
 * The covered files that differ between a decided commit and the head. The decided commit is first brought up to the
 * base as the head has it, so a clean merge or rebase changes nothing.
 */
export async function changedSince(
  repository: Repository,
  commits: { decided: string; head: string; base: string },
  covers: Covers<string> | undefined,
): Promise<string[]> {
  const { decided, head, base } = commits;
  if (decided === head) return [];
  if (!(await repository.has(decided))) return [REWRITTEN];
  const fork = await repository.mergeBase(head, base);
  const upToDate = fork === undefined || (await repository.mergeBase(decided, fork)) === fork;
  const expected = upToDate ? decided : (await repository.merge(decided, fork)).tree;
  return withoutTicks(repository, expected, head, covers);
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
  const changed: string[] = [];
  for (const path of (await repository.changedPaths(from, to)).filter(coverMatcher(covers))) {
    if (!(await onlyTicked(repository, from, to, path))) changed.push(path);
  }
  return changed;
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

async function onlyTicked(repository: FileHistory, from: string, to: string, path: string): Promise<boolean> {
  if (!/\.(md|markdown)$/i.test(path)) return false;
  const [before, after] = await Promise.all([repository.read(from, path), repository.read(to, path)]);
  if (before === undefined || after === undefined || before === after) return false;
  return before.replace(TICK, "$1[ ]") === after.replace(TICK, "$1[ ]");
}
