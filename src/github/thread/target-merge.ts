import { listConflictPaths } from "../../runtime/git/merge.js";
import type { Repository, RepositoryReader } from "../../runtime/git/repository.js";
import { requireClone } from "../services.js";
import type { Branch, PendingMerge } from "./branch.js";

/** The files in which the branch conflicts with its target, as last seen. Nothing is merged. */
export async function findConflictsWithTarget(
  repository: RepositoryReader,
  { shown, target }: Branch,
): Promise<string[]> {
  if (shown === undefined) return [];
  const tip = await target.tip();
  if (target.isGone || (await target.forkOf(shown)) === tip) return [];
  return listConflictPaths((await requireClone(repository).merge(shown, tip)).conflicts);
}

/** Merges the target branch in, if it has moved. Returns the merge if that has conflicts. */
export async function mergeTarget(repository: Repository, branch: Branch): Promise<PendingMerge | undefined> {
  const { target, onGitHub } = branch;
  target.forgetTip();
  const tip = await target.tip();
  if (target.isGone) return undefined;
  const head = await branch.start();
  if (branch.shown === undefined) return branch.moveTo(tip, tip);
  if ((await target.forkOf(head)) === tip) return undefined;
  // A merge cannot be taken back, and the pull request may have been retargeted since the thread was read.
  if (await target.follow()) return mergeTarget(repository, branch);
  return branch.conclude({
    ...(await repository.merge(head, tip)),
    ours: head,
    theirs: tip,
    base: onGitHub.base,
    parents: [head, tip],
    message: `Merge ${onGitHub.base} into ${onGitHub.branch}`,
  });
}
