import { isRefusal } from "../client/api.js";
import { ROLL_UP } from "../render/checks.js";
import { unmergedComment } from "../render/ci.js";
import type { Current, Desk } from "../thread/desk.js";
import { readCi } from "./ci.js";

const AUTO_MERGE = `mutation ($id: ID!, $commit: GitObjectID!, $how: PullRequestMergeMethod!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, expectedHeadOid: $commit, mergeMethod: $how}) { clientMutationId }
}`;

/** Owes a merge when the configuration asks for one and the published roll-up is green. */
export async function oweMerge(desk: Desk, { berth, branch, config }: Current): Promise<void> {
  const commit = branch.remote;
  const key = `merge-${berth.runId}-${commit}`;
  if (config.merge === "never" || !berth.ownBranch || !berth.pull || !commit || desk.ledger.knows(key)) return;
  if ((await desk.statuses.on(commit)).get(ROLL_UP)?.state !== "success") return;
  const { failures, abandoned, pending } = await readCi(desk, commit);
  if (abandoned.length > 0) {
    const body = unmergedComment(`These checks ended without a result. Run them again:\n${abandoned.join("\n")}`);
    return desk.ledger.owe(`abandoned-${key}`, { kind: "comment", body });
  }
  // GitHub refuses auto-merge for a pull request that it could merge at once.
  if (failures.length === 0 && (!pending || config.merge === "auto"))
    desk.ledger.owe(key, { kind: "merge", commit, auto: pending });
}

/** GitHub's auto-merge would take later commits too, so it is switched off as soon as the run no longer passes. */
export function oweAutoMergeOff({ ledger, thread }: Desk, { berth, branch, config, run }: Current): void {
  if (config.merge !== "auto") return;
  const series = `merge-${berth.runId}-`;
  const stands = run.state.stop?.status === "completed" ? series + branch.shown : undefined;
  for (const key of thread.delivered.keys()) {
    if (key.startsWith(series) && key !== stands) ledger.owe(`off-${key}`, { kind: "auto-merge-off" });
  }
}

/** Bound to the commit, so a push in the meantime is never merged unseen. */
export async function mergePull(
  desk: Desk,
  key: string,
  { commit, auto }: { commit: string; auto: boolean },
): Promise<void> {
  const { octokit, repo, graphql } = desk.services.api;
  const { berth, config, branch, run } = desk.current as Current;
  if (!berth.pull || desk.thread.pullClosed || branch.remote !== commit || run.state.stop?.status !== "completed")
    return;
  const pull = { ...repo, pull_number: berth.pull.number };
  try {
    if (auto) await graphql(AUTO_MERGE, { id: berth.pull.nodeId, commit, how: config.merge_method.toUpperCase() });
    else await octokit.pulls.merge({ ...pull, sha: commit, merge_method: config.merge_method });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if ((await octokit.pulls.get(pull)).data.merged) return;
    desk.ledger.owe(`un${key}`, { kind: "comment", body: unmergedComment((error as Error).message) });
  }
}
