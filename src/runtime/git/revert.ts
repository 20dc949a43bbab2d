import type { Repository } from "./repository.js";

export interface Reverted {
  /** A tree, or `head` itself when there was nothing to revert. */
  tree: string;
  /** Files that stay as `head` has them, because someone has changed the same lines since. */
  left: string[];
}

/** The files of `head` without the changes of these commits, which are given newest first. History stays as it is. */
export async function revertCommits(
  git: Pick<Repository, "merge" | "restore">,
  head: string,
  commits: readonly string[],
): Promise<Reverted> {
  const left = new Set<string>();
  let tree = head;
  for (const commit of commits) {
    const merged = await git.merge(tree, `${commit}^`, commit);
    for (const path of merged.conflicts) left.add(path);
    tree = left.size === 0 ? merged.tree : await git.restore(merged.tree, head, [...left]);
  }
  return { tree, left: [...left] };
}
