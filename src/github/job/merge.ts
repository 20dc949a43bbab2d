import type { Api } from "../client/api.js";
import { listChangeRequesters } from "../client/reviews.js";
import { type CiStanding, ciAdvice, mergeWaitsComment } from "../render/ci.js";
import type { Site } from "../render/view.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { readCiStanding } from "./ci-standing.js";

/** Whether the configuration asks for a merge that has not been queued for this commit yet. */
export function wantsMerge(store: ThreadStore): boolean {
  const { onGitHub, branch, config } = store.current as CurrentRun;
  const isQueued = store.knows(keyOfMerge(store));
  return config.merge !== "never" && onGitHub.ownBranch && branch.shown !== undefined && !isQueued;
}

/** What CI comes to, unless it would lead to a merge that a review stands against. */
export async function readMergeStanding(api: Api, current: CurrentRun): Promise<CiStanding> {
  // A merge cannot be taken back, so it rests on no earlier answer.
  api.sharedReads.expire();
  const ci = await readCiStanding(api, current);
  const { pull } = current.onGitHub;
  if (!pull || ["failed", "abandoned", "all-skipped", "none"].includes(ci.kind)) return ci;
  const names = await listChangeRequesters(api, pull.number);
  return names.length > 0 ? { kind: "changes-requested", names } : ci;
}

/** GitHub's auto-merge heeds a request for changes only if the branch's rules require reviews. */
export async function holdAutoMergeForReviews(api: Api, store: ThreadStore): Promise<void> {
  const { config, onGitHub } = store.current as CurrentRun;
  const key = keyOfMerge(store);
  if (config.merge !== "auto" || !onGitHub.pull || !store.knows(key)) return;
  const requesters = await listChangeRequesters(api, onGitHub.pull.number);
  if (requesters.length > 0) store.enqueue(`off-${key}`, { kind: "auto-merge-off" });
}

/** For a commit whose published roll-up is green. Queues its merge, or says once what a person must do for that. */
export function enqueueMerge(store: ThreadStore, site: Site, ci: CiStanding): void {
  const current = store.current as CurrentRun;
  const { runId } = current.onGitHub;
  const commit = current.branch.shown as string;
  // Auto-merge waits only for required checks, and GitHub refuses it for a pull request that it could merge at once.
  const auto = current.config.merge === "auto" && ci.isHeldByRules === true;
  if (auto || ci.kind === "green" || ci.kind === "tested-only")
    store.enqueue(keyOfMerge(store), { kind: "merge", commit, auto }, { kind: "merge", runId, commit });
  const advice = ciAdvice(site, ci);
  if (advice)
    store.enqueue(keyOfAdvice(current, ci), { kind: "comment", body: mergeWaitsComment(viewOf(store, site), advice) });
}

/** A run can finish twice at one commit, as after a retarget, and the first merge may have been called off. */
function keyOfMerge(store: ThreadStore): string {
  const { onGitHub, branch, run } = store.current as CurrentRun;
  let key = `merge-${onGitHub.runId}-${branch.shown}-${run.state.length}`;
  // A review has auto-merge switched off without the run moving at all.
  while (store.knows(`off-${key}`)) key += "-again";
  return key;
}

/** Advice on how to start CI holds for the whole run. What CI came to is news for each commit. */
export function keyOfAdvice({ onGitHub, branch }: CurrentRun, { kind }: CiStanding): string {
  // The comment on failing CI that goes back to the agent has this key too, so only one of the two is posted.
  if (kind === "failed") return `ci-${onGitHub.runId}-${branch.shown}`;
  const isResult = kind === "abandoned" || kind === "all-skipped" || kind === "changes-requested";
  return `ci-${kind}-${onGitHub.runId}${isResult ? `-${branch.shown}` : ""}`;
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
