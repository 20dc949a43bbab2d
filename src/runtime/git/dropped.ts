import { isPartOf, listConflictPaths, type Merged, takeSide } from "./merge.js";
import type { Repository } from "./repository.js";

/*
 * People force-push to purge a secret. So content that only a dropped commit has is never shown, stored or brought
 * back. Whatever starts from an earlier commit of a branch goes through this file.
 */

/** Whether a commit is missing from a branch's history. */
export async function isDropped(git: Pick<Repository, "mergeBase">, commit: string, head: string): Promise<boolean> {
  return commit !== head && (await git.mergeBase(commit, head)) !== commit;
}

/** The patch from an earlier commit to the head. Undefined if that commit was dropped: then only name the files. */
export async function showablePatch(
  git: Pick<Repository, "mergeBase" | "patch">,
  { from, to }: { from: string; to: string },
  paths: readonly string[],
): Promise<string | undefined> {
  if (await isDropped(git, from, to)) return undefined;
  return paths.length > 0 ? git.patch(from, to, paths) : "";
}

/** A branch's tip before a force-push, and now. */
export interface Rewrite {
  former: string;
  tip: string;
}

export interface Moved {
  commit: string;
  /** The paths that stay as the new history has them, because the work conflicts with what was removed there. */
  leftOut: string[];
  /** None of the work is left, so the commit is the tip itself. */
  isEmpty?: boolean;
}

type MovingGit = Pick<Repository, "mergeBase" | "merge" | "changedPaths" | "restore" | "commit" | "read" | "preload">;

const MESSAGE = "Keep Towpath's work after a force-push";

/**
 * Lays work that builds on dropped commits on top of the new history, as one commit. Undefined if it builds on none.
 * A conflict in a file that has lost lines goes to nobody, since the work's side of it may hold what was purged.
 */
export async function moveOffDropped(
  git: MovingGit,
  work: string,
  { former, tip }: Rewrite,
): Promise<Moved | undefined> {
  const start = await git.mergeBase(work, former);
  if (start === undefined || !(await isDropped(git, start, tip))) return undefined;
  const merged = await git.merge(work, tip, start);
  const conflicting = merged.conflicts.length > 0 && (await keepConflicts(git, merged, { work, start, tip }));
  if (conflicting) return conflicting;
  const settled = await takeSide(git, merged.tree, tip, merged.conflicts);
  const isEmpty = (await git.changedPaths(tip, settled)).length === 0;
  const commit = isEmpty ? tip : await git.commit(settled, [tip], MESSAGE);
  return { commit, leftOut: listConflictPaths(merged.conflicts), isEmpty };
}

/**
 * A plain rebase purges nothing. The work then starts where the two histories part, so that merging it meets the same
 * conflicts as after any push. Undefined if there are no such conflicts, or that merge would undo some of the work.
 */
async function keepConflicts(
  git: MovingGit,
  { tree, conflicts }: Merged,
  { work, start, tip }: { work: string; start: string; tip: string },
): Promise<Moved | undefined> {
  const fork = await git.mergeBase(start, tip);
  if (fork === undefined) return undefined;
  const purged = await findDroppedContent(git, start, [tip, fork]);
  const leftOut = conflicts.filter((conflict) => purged.some((file) => isPartOf([conflict], file)));
  const kept = conflicts.filter((conflict) => !leftOut.includes(conflict));
  if (kept.length === 0) return undefined;
  const wanted = await takeSide(git, await takeSide(git, tree, tip, leftOut), work, kept);
  const commit = await git.commit(
    await git.restore(fork, wanted, await git.changedPaths(tip, wanted)),
    [fork],
    MESSAGE,
  );
  const later = await git.merge(commit, tip);
  const isExact = (await git.changedPaths(later.tree, wanted)).every((file) => isPartOf(later.conflicts, file));
  return isExact ? { commit, leftOut: listConflictPaths(leftOut) } : undefined;
}

/** For a tree made with dropped commits: its changes to the head that have a line found in none of the kept commits. */
export async function findDroppedContent(
  git: Pick<Repository, "changedPaths" | "read" | "preload">,
  tree: string,
  kept: readonly [head: string, ...others: string[]],
): Promise<string[]> {
  const readLines = async (revision: string, path: string): Promise<string[]> =>
    (await git.read(revision, path))?.split("\n").filter(Boolean) ?? [];
  const found: string[] = [];
  const paths = await git.changedPaths(kept[0], tree);
  await git.preload?.([tree, ...kept], paths);
  for (const path of paths) {
    const known = new Set((await Promise.all(kept.map((commit) => readLines(commit, path)))).flat());
    if ((await readLines(tree, path)).some((line) => !known.has(line))) found.push(path);
  }
  return found;
}
