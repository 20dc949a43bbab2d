import { failedChecks, judgements, reviews, standingRejections } from "../../engine/gates/verdicts.js";
import type { RunState } from "../../engine/state.js";
import { coverMatcher } from "../../runtime/git/coverage.js";
import type { RepositoryReader } from "../../runtime/git/repository.js";
import { changesFiles } from "../../workflow/model.js";
import { type Api, ifRefused } from "../client/api.js";
import { recordLatePosts } from "../discussion/late-posts.js";
import type { Statuses } from "../publish/statuses.js";
import { ROLL_UP } from "../render/checks.js";
import { type CiStanding, ciAdvice } from "../render/ci.js";
import { doneComment } from "../render/completion.js";
import { requireClone, type ThreadServices } from "../services.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import { isOneOff } from "../thread/one-off.js";
import type { ThreadReader } from "../thread/reader.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { findConflictsWithTarget } from "../thread/target-merge.js";
import { enqueueMerge, holdAutoMergeForReviews, keyOfAdvice, readMergeStanding, wantsMerge } from "./merge.js";
import { readFailures } from "./read-ci.js";
import { listAnsweredReviewers } from "./thread-answers.js";

/** Queues what follows a run's end. A push has a finished run check it and end again, which is seldom worth a comment. */
export async function enqueueCompletion(
  services: Pick<ThreadServices, "api" | "repository">,
  store: ThreadStore,
  reader: ThreadReader,
  statuses: Statuses,
): Promise<void> {
  const { site } = reader;
  const current = store.current as CurrentRun;
  const { run, branch, onGitHub } = current;
  const topic = { kind: "completion", runId: onGitHub.runId, length: run.state.length } as const;
  const key = `${topic.runId}-${topic.length}`;
  if (onGitHub.ownBranch && branch.shown !== undefined) store.enqueue(`ready-${key}`, { kind: "ready" }, topic);
  let ci: CiStanding | undefined;
  if (!store.knows(`done-${key}`)) {
    const conflicts = await findConflictsWithTarget(services.repository, branch);
    const news = summarizeOutcome(store, conflicts);
    const posted = findPostedCompletion(store);
    // Noted as delivered, so that a later job does not work it out again.
    if (posted?.news === news && !hasUnansweredAction(run.state, posted.length))
      store.note({ type: "delivered", key: `done-${key}` });
    else {
      ci = wantsMerge(store) ? await readMergeStanding(services.api, current) : undefined;
      const failedCi = await listFailedCi(services.api, current, ci);
      const isUnseen = await hasUnseenChanges(services.repository, current);
      if (onGitHub.pull && changesFiles(current.bundle.root) && !isOneOff(current))
        recordLatePosts(store, reader, current);
      const body = doneComment(viewOf(store, site), { conflicts, ci, failedCi, isUnseen });
      foldAwayCompletion(store);
      store.enqueue(`done-${key}`, { kind: "comment", body }, { ...topic, news });
      const names = listAnsweredReviewers(store, reader);
      if (names.length > 0) store.enqueue(`reviewers-${key}`, { kind: "reviewers", names });
      if (ci && ciAdvice(site, ci)) store.note({ type: "delivered", key: keyOfAdvice(current, ci) });
    }
  }
  await holdAutoMergeForReviews(services.api, store);
  if (!wantsMerge(store) || !onGitHub.pull || branch.unpushed) return;
  const rollUp = (await statuses.on(branch.shown as string)).get(ROLL_UP);
  if (rollUp?.state === "success") enqueueMerge(store, site, ci ?? (await readMergeStanding(services.api, current)));
}

function findPostedCompletion({ thread }: ThreadStore): { key: string; length: number; news?: string } | undefined {
  return effectsAbout(thread, "completion").findLast(({ key }) => thread.delivered.get(key));
}

/** The last comment on a run's end may say that the work does not pass, or is ready, when that is no longer so. */
export function foldAwayCompletion(store: ThreadStore): void {
  const key = findPostedCompletion(store)?.key;
  if (key) store.enqueue(`outdate-${key}`, { kind: "outdate", key });
}

/** Whoever has finished work looked at again must hear how that ended. A review's report says so by itself. */
function hasUnansweredAction(state: RunState, postedAfter: number): boolean {
  const { actedAfter = 0 } = state;
  return (
    actedAfter > postedAfter &&
    !reviews(state).some(
      ({ visit }) => visit.result?.report && !visit.result.reused && (visit.endedAfter ?? 0) > actedAfter,
    )
  );
}

async function listFailedCi(api: Api, { branch }: CurrentRun, known: CiStanding | undefined): Promise<string[]> {
  if (known) return known.kind === "failed" ? known.names : [];
  if (branch.remote === undefined || branch.unpushed) return [];
  // A job that may not read checks must still say that the run has finished.
  const failures = (await readFailures(api, branch.remote).catch(ifRefused)) ?? [];
  return failures.map(({ name }) => name);
}

/** A gate that covers some files by name has shown only those, whichever commit it was decided at. */
async function hasUnseenChanges(repository: RepositoryReader, current: CurrentRun): Promise<boolean> {
  const { run, branch, onGitHub } = current;
  const head = branch.shown;
  if (!onGitHub.ownBranch || head === undefined) return false;
  const decided = judgements(run.state).flatMap(({ decision, result }) => (decision?.by.length && result) || []);
  if (decided.some(({ covers, commit }) => (covers === undefined ? commit === head : covers === "diff"))) return false;
  const matchers = decided.flatMap(({ covers }) => (covers === undefined ? [] : coverMatcher(covers)));
  if (matchers.length === 0) return true;
  const changed = await requireClone(repository).changedPaths((await branch.target.forkOf(head)) ?? head, head);
  return changed.some((path) => !matchers.some((matches) => matches(path)));
}

/** It differs after a new decision, a step's commit, an agent's answer or a stop, and when something else keeps the work from merging. */
function summarizeOutcome({ current, thread }: ThreadStore, conflicts: readonly string[]): string {
  const { run, onGitHub } = current as CurrentRun;
  const { state } = run;
  const lastAsking = Math.max(0, ...judgements(state).map(({ asking = 0 }) => asking));
  const blocking = [...failedChecks(state), ...standingRejections(state)].map(({ endedAt }) => endedAt);
  const stops = effectsAbout(thread, "stop").length;
  const answers = state.accounts.flatMap(({ requestedBy, after }) => (requestedBy ? after : []));
  const counts = [lastAsking, state.commits.length, stops];
  return [onGitHub.runId, ...counts, conflicts.length > 0, ...blocking, ...answers].join(" ");
}
