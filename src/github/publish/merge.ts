import { type Api, isRefusal } from "../client/api.js";
import type { CurrentRun } from "../thread/current-run.js";
import { staleAt } from "../thread/staleness.js";
import type { ThreadStore } from "../thread/store.js";
import type { PublishObstacle } from "./obstacles.js";

const AUTO_MERGE = `mutation ($id: ID!, $commit: GitObjectID!, $how: PullRequestMergeMethod!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, expectedHeadOid: $commit, mergeMethod: $how}) { clientMutationId }
}`;

/** Bound to the commit, so a push in the meantime is never merged unseen. GitHub cannot bind it to a base, so that is read last. */
export async function mergePull(
  { octokit, repo, graphql }: Api,
  { current, thread }: ThreadStore,
  { key, commit, auto }: { key: string; commit: string; auto: boolean },
): Promise<PublishObstacle | undefined> {
  const { onGitHub, config, branch, run } = current as CurrentRun;
  if (!onGitHub.pull || thread.pullClosed || branch.remote !== commit || run.state.stop?.status !== "completed")
    return undefined;
  await branch.target.follow();
  if ((await staleAt(current as CurrentRun, commit)).length > 0) return undefined;
  const pull = { ...repo, pull_number: onGitHub.pull.number };
  try {
    if (auto) await graphql(AUTO_MERGE, { id: onGitHub.pull.nodeId, commit, how: config.merge_method.toUpperCase() });
    else await octokit.pulls.merge({ ...pull, sha: commit, merge_method: config.merge_method });
    return undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const { merged } = (await octokit.pulls.get(pull)).data;
    return merged ? undefined : { kind: "merge-refused", key, reason: (error as Error).message };
  }
}
