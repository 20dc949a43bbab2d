import { isRefusal } from "../client/api.js";
import { ROLL_UP } from "../render/checks.js";
import { unmergedComment } from "../render/ci.js";
import type { Current, Desk } from "../thread/desk.js";
import { readCi } from "./ci.js";

const AUTO_MERGE = `mutation ($id: ID!, $commit: GitObjectID!, $how: PullRequestMergeMethod!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, expectedHeadOid: $commit, mergeMethod: $how}) { clientMutationId }
}`;

/** Owes a merge when the configuration asks for one and the published roll-up is green. */
export async function enqueueMerge(desk: Desk, { onGitHub, branch, config }: Current): Promise<void> {
  const commit = branch.remote;
  const key = `merge-${onGitHub.runId}-${commit}`;
  if (config.merge === "never" || !onGitHub.ownBranch || !onGitHub.pull || !commit || desk.store.knows(key)) return;
  if ((await desk.statuses.on(commit)).get(ROLL_UP)?.state !== "success") return;
  const { failures, abandoned, pending } = await readCi(desk, commit);
  if (abandoned.length > 0) {
    const body = unmergedComment(`These checks ended without a result. Run them again:\n${abandoned.join("\n")}`);
    return desk.store.enqueue(`abandoned-${key}`, { kind: "comment", body });
  }
  // GitHub refuses auto-merge for a pull request that it could merge at once.
  if (failures.length === 0 && (!pending || config.merge === "auto"))
    desk.store.enqueue(key, { kind: "merge", commit, auto: pending });
}

/** GitHub's auto-merge would take later commits too, so it is switched off as soon as the run no longer passes. */
export function enqueueAutoMergeOff({ store, thread }: Desk, { onGitHub, branch, config, run }: Current): void {
  if (config.merge !== "auto") return;
  const series = `merge-${onGitHub.runId}-`;
  const stands = run.state.stop?.status === "completed" ? series + branch.shown : undefined;
  for (const key of thread.delivered.keys()) {
    if (key.startsWith(series) && key !== stands) store.enqueue(`off-${key}`, { kind: "auto-merge-off" });
  }
}

/** Bound to the commit, so a push in the meantime is never merged unseen. */
export async function mergePull(
  desk: Desk,
  key: string,
  { commit, auto }: { commit: string; auto: boolean },
): Promise<void> {
  const { octokit, repo, graphql } = desk.services.api;
  const { onGitHub, config, branch, run } = desk.current as Current;
  if (!onGitHub.pull || desk.thread.pullClosed || branch.remote !== commit || run.state.stop?.status !== "completed")
    return;
  const pull = { ...repo, pull_number: onGitHub.pull.number };
  try {
    if (auto) await graphql(AUTO_MERGE, { id: onGitHub.pull.nodeId, commit, how: config.merge_method.toUpperCase() });
    else await octokit.pulls.merge({ ...pull, sha: commit, merge_method: config.merge_method });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if ((await octokit.pulls.get(pull)).data.merged) return;
    desk.store.enqueue(`un${key}`, { kind: "comment", body: unmergedComment((error as Error).message) });
  }
}
