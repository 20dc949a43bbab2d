import { awaited } from "../../engine/state.js";
import { type Api, isRefusal } from "../client/api.js";
import { addReaction } from "../client/reactions.js";
import { redirectedComment } from "../render/faults.js";
import { withoutFenced } from "../render/fences.js";
import { DISMISSAL } from "../render/notices.js";
import { repliesComment } from "../render/thread-replies.js";
import type { ThreadServices } from "../services.js";
import { findComment, type OwnComment, postOnce } from "../thread/comments.js";
import type { Effect, QueuedEffect } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import { isHalted } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import { composeComment } from "./compose.js";
import { describePull } from "./describe.js";
import { mergePull } from "./merge.js";
import type { PublishObstacle } from "./obstacles.js";
import { retirePull } from "./pull.js";
import { addStartLabel } from "./start-labels.js";
import { postThreadReplies } from "./thread-replies.js";

/** The queued effects that can be carried out now, oldest first. */
export function dueEffects({ thread, run }: ThreadStore): QueuedEffect[] {
  const queued = [...thread.outbox.values()];
  return run && isHalted(run.state) ? queued.filter((entry) => !waitsWhileHalted(entry)) : queued;
}

/** The replies and notices, which can be given without knowing where the branch stands. */
export function dueAnswers(store: ThreadStore): QueuedEffect[] {
  const isAnswer = ({ effect }: QueuedEffect): boolean =>
    ["reaction", "comment", "thread-replies"].includes(effect.kind);
  return dueEffects(store).filter((entry) => isAnswer(entry) && !waitsWhileHalted(entry));
}

/** An announcement waits while the run has stopped short of it, as when its pull request could not be opened. */
function waitsWhileHalted({ effect, topic }: QueuedEffect): boolean {
  return effect.kind === "reviewers" || ["announcement", "completion", "answers"].includes(topic?.kind ?? "");
}

/** Whether the run has moved on since this was queued, so that it would only mislead. */
function isOvertaken({ thread, current }: ThreadStore, { key, topic }: QueuedEffect): boolean {
  if (topic?.kind === "failure") return topic.effect !== undefined && !thread.outbox.has(topic.effect);
  if (!current) return false;
  const { onGitHub, run, branch } = current;
  if (topic?.kind === "completion") return topic.runId !== onGitHub.runId || topic.length !== run.state.length;
  if (topic?.kind !== "announcement") return false;
  const last = onGitHub.announcements.at(-1);
  const stands = last?.key === key && awaited(run.state)?.asking === last.asking;
  return !stands || (last.commit !== undefined && last.commit !== branch.remote);
}

/** Carries out effects in order. Each is noted as delivered, unless an obstacle is returned for it. None holds up the rest. */
export async function deliver(
  services: ThreadServices,
  store: ThreadStore,
  reader: ThreadReader,
  effects: readonly QueuedEffect[],
): Promise<PublishObstacle[]> {
  const obstacles: PublishObstacle[] = [];
  for (const queued of effects) {
    const { key, effect } = queued;
    // A merge cannot be taken back, and may need what has just failed.
    if (effect.kind === "merge" && obstacles.some(({ kind }) => kind === "publishing-failed")) continue;
    // An earlier job may have posted it, and people may have answered it, so where it is must still be recorded.
    let comment = findComment(reader, key);
    let obstacle: PublishObstacle | undefined;
    try {
      if (!comment && !isOvertaken(store, queued)) {
        if (effect.kind === "comment") comment = await postComment(services, store, reader, { ...queued, effect });
        else if (effect.kind === "thread-replies") await postReplies(services, store, reader, { ...queued, effect });
        else if (effect.kind === "merge") obstacle = await mergePull(services.api, store, { ...effect, key });
        else await carryOut(services, store, reader, effect);
      }
    } catch (error) {
      services.log(`Could not deliver ${effect.kind} (${key}): ${(error as Error).message}`);
      const failed = { kind: "publishing-failed", key, error } as const;
      obstacle = isRefusal(error) ? await obstacleFor(services.api, store, queued, error).catch(() => failed) : failed;
    }
    if (obstacle) obstacles.push(obstacle);
    else store.note({ type: "delivered", key, comment });
  }
  return obstacles;
}

async function postComment(
  services: ThreadServices,
  store: ThreadStore,
  reader: ThreadReader,
  queued: QueuedEffect & { effect: { kind: "comment" } },
): Promise<OwnComment> {
  const { key, effect, topic } = queued;
  const on = effect.on ?? store.commentTarget;
  // The App and a job may each have replied since the other last looked.
  if (services.app && (topic?.kind === "reply" || topic?.kind === "denial")) await reader.timeline(on).refresh();
  const body = await composeComment(store, reader.site, queued);
  try {
    return await postOnce(services, reader, { key, on, body });
  } catch (error) {
    // A bot cannot write in a locked conversation, nor on an issue that is gone.
    const other = reader.timelines.find(({ number, isGone }) => number !== on && !isGone);
    if (!isRefusal(error) || !other) throw error;
    return postOnce(services, reader, { key, on: other.number, body: redirectedComment(body, on, error as Error) });
  }
}

async function postReplies(
  services: ThreadServices,
  store: ThreadStore,
  reader: ThreadReader,
  { key, effect, quotes }: QueuedEffect & { effect: { kind: "thread-replies" } },
): Promise<void> {
  const { on } = effect;
  const isPurged = quotes !== undefined && (await store.current?.branch.hasDropped(quotes));
  const replies = effect.replies.map((reply) => (isPurged ? { ...reply, body: withoutFenced(reply.body) } : reply));
  try {
    await postThreadReplies(services, reader.timeline(on), { key, on, replies });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const body = repliesComment(reader.site, on, replies, error as Error);
    await postComment(services, store, reader, { key, effect: { kind: "comment", on, body } });
  }
}

async function carryOut(
  services: ThreadServices,
  store: ThreadStore,
  reader: ThreadReader,
  effect: Exclude<Effect, { kind: "comment" | "thread-replies" | "merge" }>,
): Promise<unknown> {
  const { octokit, repo, graphql } = services.api;
  const pull = store.thread.onGitHub?.pull;
  const mutate = (name: string, input: string, id: string | undefined): Promise<unknown> | undefined =>
    id ? graphql(`mutation ($id: ID!) { ${name}(input: {${input}}) { clientMutationId } }`, { id }) : undefined;
  switch (effect.kind) {
    case "reaction":
      return addReaction(services.api, effect);
    case "label":
      return addStartLabel(services.api, store, reader, effect.name);
    case "retire":
      return retirePull(services.api, store.number, effect);
    case "reviewers":
      return pull && requestReviews(services, pull.number, effect.names);
    case "dismiss":
      return octokit.pulls.dismissReview({
        ...repo,
        pull_number: store.commentTarget,
        review_id: effect.review,
        message: DISMISSAL,
      });
    case "outdate":
      return mutate(
        "minimizeComment",
        "subjectId: $id, classifier: OUTDATED",
        store.thread.delivered.get(effect.key)?.nodeId,
      );
    case "describe":
      return describePull(services, store.thread, reader, effect);
    case "auto-merge-off":
      return mutate("disablePullRequestAutoMerge", "pullRequestId: $id", pull?.nodeId);
    case "ready":
      return mutate("markPullRequestReadyForReview", "pullRequestId: $id", pull?.nodeId);
  }
}

/** One name that GitHub will not take fails the whole request, so then each is asked alone. The gate's comment mentions them all. */
async function requestReviews(
  services: Pick<ThreadServices, "api" | "log">,
  pull_number: number,
  names: readonly string[],
): Promise<void> {
  const { octokit, repo } = services.api;
  const reviewers = names.filter((name) => !name.includes("/"));
  const team_reviewers = names.flatMap((name) => name.split("/")[1] ?? []);
  try {
    await octokit.pulls.requestReviewers({ ...repo, pull_number, reviewers, team_reviewers });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (names.length === 1) services.log(`GitHub would not request a review from ${names[0]}.`);
    else for (const name of names) await requestReviews(services, pull_number, [name]);
  }
}

/** Undefined for a refused effect that is not worth trying again. */
async function obstacleFor(
  { octokit, repo }: Api,
  { commentTarget: pull_number }: ThreadStore,
  { key, effect, topic }: QueuedEffect,
  error: unknown,
): Promise<PublishObstacle | undefined> {
  // Nobody can decide a gate that they were not told of.
  if (topic?.kind === "announcement") return { kind: "publishing-failed", key, error };
  if (effect.kind === "ready" || effect.kind === "auto-merge-off") {
    const { data } = await octokit.pulls.get({ ...repo, pull_number });
    const isUndone = data.state === "open" && (effect.kind === "ready" ? data.draft : data.auto_merge);
    return isUndone ? { kind: "effect-refused", key, error } : undefined;
  }
  if (effect.kind !== "dismiss") return undefined;
  const { data } = await octokit.pulls.getReview({ ...repo, pull_number, review_id: effect.review });
  return data.state === "DISMISSED" ? undefined : { kind: "dismissal-refused", review: effect.review, by: effect.by };
}
