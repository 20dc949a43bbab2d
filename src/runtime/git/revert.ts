import { findDroppedContent, isDropped } from "./dropped.js";
import { type Conflict, listConflictPaths, takeSide } from "./merge.js";
import type { Repository } from "./repository.js";

export interface Reverted {
  /** A tree, or `head` itself when there was nothing to revert. */
  tree: string;
  /** Files that stay as `head` has them, because someone has changed the same lines since, or purged the old ones. */
  left: string[];
}

/**
 * The files of `head` without the changes of these commits, which are given newest first. History stays as it is.
 * `fork` is where the branch leaves its base.
 */
export async function revertCommits(
  git: Pick<Repository, "merge" | "mergeBase" | "changedPaths" | "restore" | "read" | "preload">,
  head: string,
  commits: readonly string[],
  fork = head,
): Promise<Reverted> {
  const conflicts: Conflict[] = [];
  let tree = head;
  let usedDropped = false;
  for (const commit of commits) {
    const merged = await git.merge(tree, `${commit}^`, commit);
    conflicts.push(...merged.conflicts);
    tree = await takeSide(git, merged.tree, head, conflicts);
    usedDropped ||= await isDropped(git, commit, head);
  }
  const purged = usedDropped ? await findDroppedContent(git, tree, [head, fork]) : [];
  if (purged.length > 0) tree = await git.restore(tree, head, purged);
  return { tree, left: [...new Set([...listConflictPaths(conflicts), ...purged])] };
}
