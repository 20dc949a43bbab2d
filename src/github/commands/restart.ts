import type { EarlierWork, GivenAnswer } from "../../engine/events.js";
import { failedChecks, judgements, standingRejections } from "../../engine/gates/verdicts.js";
import { statusOf } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { changesFiles, type Workflow } from "../../workflow/model.js";
import { approvalsAtStakeProblem, retiredComment } from "../render/ending.js";
import type { Site } from "../render/view.js";
import { findComment } from "../thread/comments.js";
import type { CurrentRun } from "../thread/current-run.js";
import { statusKey } from "../thread/markers.js";
import type { ThreadReader } from "../thread/reader.js";
import { isAbandoned } from "../thread/run-standing.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import type { BranchChoice } from "./placement.js";

function findRunOnBranch({ current }: ThreadStore, { branch }: BranchChoice): CurrentRun | undefined {
  return current?.onGitHub.branch === branch ? current : undefined;
}

/** A new run on a pull request that has passed would drop its approvals, so the finished run must be cancelled first. */
export function findApprovalsAtStake(
  store: ThreadStore,
  site: Site,
  choice: BranchChoice,
  workflow: Workflow,
): Problem | undefined {
  const earlier = findRunOnBranch(store, choice);
  if (!earlier || statusOf(earlier.run.state) !== "completed") return undefined;
  const { state } = earlier.run;
  const onlyLooksAgain = earlier.bundle.root.id === workflow.id && !changesFiles(workflow);
  if (onlyLooksAgain || failedChecks(state).length + standingRejections(state).length > 0) return undefined;
  const approved = judgements(state).filter(({ decision }) => decision?.by.length);
  return approved.length > 0 ? approvalsAtStakeProblem(site, approved) : undefined;
}

/**
 * Whether a new run on a pull request may mark it ready and merge it. Only the workflow that made the branch may, since
 * any other would let through what that one's gates held back.
 */
export function keepsOwnBranch(store: ThreadStore, choice: BranchChoice, workflow: Workflow): boolean {
  const earlier = findRunOnBranch(store, choice);
  return earlier?.onGitHub.ownBranch === true && earlier.bundle.root.id === workflow.id;
}

/** What a new run finds done on a pull request. Files that the pull request no longer changes do not count. */
export function findEarlierWork(store: ThreadStore, choice: BranchChoice, workflow: Workflow): EarlierWork | undefined {
  if (choice.changed.length === 0 || !changesFiles(workflow)) return undefined;
  const documents = choice.changed.filter((path) => path.startsWith(`${choice.featureDir}/`));
  const earlier = findRunOnBranch(store, choice);
  if (earlier?.bundle.root.id !== workflow.id) return { documents, steps: [], commits: [] };
  const { lastWork, commits } = earlier.run.state;
  const onBranch = new Set(choice.changed);
  const steps = [...lastWork]
    .map(([workKey, { key, changed }]) => ({ workKey, key, changed: changed.filter((path) => onBranch.has(path)) }))
    .filter(({ changed }) => changed.length > 0);
  return { documents, steps, commits };
}

/** What people said to the last run, and a new one would not find in its own discussion. */
export function findEarlierWords(
  { current }: ThreadStore,
  choice: BranchChoice,
): { answers?: GivenAnswer[]; formerPull?: number } {
  if (!current) return {};
  const { guidance } = current.run.state;
  const { pull, formerPull } = current.onGitHub;
  return {
    answers: guidance.length > 0 ? guidance : undefined,
    formerPull: pull && pull.number !== choice.pull?.number ? pull.number : formerPull,
  };
}

/** Before a run begins on a new branch: the last one's pull request stops speaking for the issue. */
export function retireLastPull(store: ThreadStore, choice: BranchChoice, by: string): void {
  const { current, thread, number } = store;
  const pull = current?.onGitHub.pull;
  if (!current || !pull || thread.pullClosed || choice.pull) return;
  // Finished work keeps its approvals, and may still be merged.
  const close = isAbandoned(current.run.state);
  const body = retiredComment({ issue: number, by, close });
  store.enqueue(`retired-${current.onGitHub.runId}`, { kind: "comment", on: pull.number, body });
  store.enqueue(`retire-${current.onGitHub.runId}`, { kind: "retire", pull, close });
}

/** Before a run begins: the last one's status and last words offer commands that are about to stop working. */
export function foldAwayLastRun(store: ThreadStore, reader: ThreadReader): void {
  const { current, thread } = store;
  if (!current) return;
  const statuses = reader.timelines.map(({ number }) => statusKey(current.onGitHub.runId, number));
  const stop = isAbandoned(current.run.state) ? effectsAbout(thread, "stop").at(-1)?.key : undefined;
  for (const key of stop ? [...statuses, stop] : statuses) {
    const comment = findComment(reader, key);
    if (!comment) continue;
    // A status comment never went through the outbox, which is where a comment to fold is looked up.
    if (!thread.delivered.has(key)) store.note({ type: "delivered", key, comment });
    store.enqueue(`outdate-${key}`, { kind: "outdate", key });
  }
}
