import { scopeAtRest, stepsFrom } from "../../engine/board.js";
import { matcher } from "../../globs.js";
import type { Repository } from "../../runtime/git/repository.js";
import { revertCommits } from "../../runtime/git/revert.js";
import { globsOf } from "../../steps/covers.js";
import type { Action } from "../../workflow/board.js";
import { droppedReply, type TakenBack } from "../render/board.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { ThreadStore } from "../thread/store.js";

/**
 * Takes back the steps' commits in one new commit, so that history and people's own commits stay.
 */
export async function takeBackWork(
  repository: Repository,
  { run, bundle, branch }: CurrentRun,
  action: Action,
  by: string,
): Promise<TakenBack> {
  const head = branch.shown;
  if (head === undefined) return { files: [], left: [] };
  const keys = new Set(stepsFrom(run.state, bundle.root, action.from));
  const commits: string[] = [];
  for (const { key, commit } of run.state.commits.toReversed()) {
    if (keys.has(key) && (await repository.has(commit))) commits.push(commit);
  }
  const reverted = await revertCommits(repository, head, commits, await branch.target.forkOf(head));
  const isKept = matcher(globsOf(action.restore?.keep ?? [], scopeAtRest(run.state)));
  const kept = (await repository.changedPaths(head, reverted.tree)).filter(isKept);
  const tree = await repository.restore(reverted.tree, head, kept);
  const files = await repository.changedPaths(head, tree);
  if (files.length > 0) {
    await branch.moveTo(
      await repository.commit(tree, [head], `Take back the work for /${action.command}\n\nAsked for by ${by}.`),
    );
  }
  return { files, left: reverted.left };
}

export function dropDeferredRevisions(store: ThreadStore, { onGitHub }: CurrentRun): void {
  for (const { key, by, on } of onGitHub.deferredRevisions) {
    store.record({ type: "taken", key });
    store.enqueue(`dropped-${key}`, { kind: "comment", on, body: droppedReply(by) });
  }
}
