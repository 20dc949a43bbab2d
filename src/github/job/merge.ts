import type { Api } from "../client/api.js";
import type { Statuses } from "../publish/statuses.js";
import { ROLL_UP } from "../render/checks.js";
import { unmergedComment } from "../render/ci.js";
import type { CurrentRun } from "../thread/current-run.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { readCi } from "./ci.js";

/** Queues a merge when the configuration asks for one and the published roll-up is green. */
export async function enqueueMerge(api: Api, store: ThreadStore, statuses: Statuses): Promise<void> {
  const { onGitHub, branch, config } = store.current as CurrentRun;
  const commit = branch.remote;
  const key = `merge-${onGitHub.runId}-${commit}`;
  if (config.merge === "never" || !onGitHub.ownBranch || !onGitHub.pull || !commit || store.knows(key)) return;
  if ((await statuses.on(commit)).get(ROLL_UP)?.state !== "success") return;
  const { failures, abandoned, pending } = await readCi(api, commit);
  if (abandoned.length > 0) {
    const body = unmergedComment(`These checks ended without a result. Run them again:\n${abandoned.join("\n")}`);
    return store.enqueue(`abandoned-${key}`, { kind: "comment", body });
  }
  // GitHub refuses auto-merge for a pull request that it could merge at once.
  if (failures.length === 0 && (!pending || config.merge === "auto"))
    store.enqueue(key, { kind: "merge", commit, auto: pending }, { kind: "merge", runId: onGitHub.runId, commit });
}

/** GitHub's auto-merge would take later commits too, so it is switched off as soon as the run no longer passes. */
export function enqueueAutoMergeOff(store: ThreadStore, { onGitHub, branch, config, run }: CurrentRun): void {
  if (config.merge !== "auto") return;
  const passing = run.state.stop?.status === "completed" ? branch.shown : undefined;
  for (const { key, runId, commit } of effectsAbout(store.thread, "merge")) {
    if (runId === onGitHub.runId && commit !== passing && store.thread.delivered.has(key))
      store.enqueue(`off-${key}`, { kind: "auto-merge-off" });
  }
}
