import { awaited } from "../../engine/state.js";
import { isRefusal } from "../client/api.js";
import { mergePull } from "../job/merge.js";
import { DISMISSAL, undismissedComment } from "../render/notices.js";
import { STATE_COMMIT } from "../render/view.js";
import { findComment, postOnce } from "../thread/comments.js";
import type { Desk } from "../thread/desk.js";
import type { Effect } from "../thread/events.js";
import { isHalted } from "../thread/run-standing.js";
import { describePull } from "./describe.js";

/** The owed effects that can be carried out now, oldest first. */
export function dueEffects(desk: Desk): [string, Effect][] {
  return [...desk.thread.outbox]
    .map(([key, { effect }]): [string, Effect] => [key, effect])
    .filter(([key, effect]) => !isHeld(desk, key, effect));
}

/** An announcement waits while the run has stopped short of it, as when its pull request could not be opened. */
function isHeld(desk: Desk, key: string, effect: Effect): boolean {
  const { current } = desk;
  const stopped = current !== undefined && isHalted(current.run.state);
  const needsPull = effect.kind === "reviewers" || effect.kind === "ready";
  return stopped && (needsPull || key.startsWith("ask-") || key.startsWith("done-"));
}

/** Whether the run has moved on since this was owed, so that it would only mislead. */
function isOvertaken(desk: Desk, key: string, effect: Effect): boolean {
  const { current } = desk;
  if (!current) return false;
  if (effect.kind === "ready" || key.startsWith("done-"))
    return !key.endsWith(`-${current.onGitHub.runId}-${current.run.state.length}`);
  if (!key.startsWith("ask-")) return false;
  const last = current.onGitHub.announcements.at(-1);
  const stands = last?.key === key && awaited(current.run.state)?.asking === last.asking;
  return !stands || (last.commit !== undefined && last.commit !== current.branch.remote);
}

export async function deliver(desk: Desk, effects: readonly [string, Effect][]): Promise<void> {
  const { store, services } = desk;
  for (const [key, effect] of effects) {
    try {
      // An earlier job may have posted it, and people may have answered it, so its place is still worth recording.
      let comment = findComment(desk, key);
      if (!comment && !isOvertaken(desk, key, effect)) {
        if (effect.kind === "comment") {
          const body = effect.body.replaceAll(STATE_COMMIT, store.commit ?? "");
          comment = await postOnce(desk, key, effect.on ?? desk.commentTarget, body);
        } else await carryOut(desk, key, effect);
      }
      store.note({ type: "delivered", key, comment });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      services.log(`GitHub refused to ${effect.kind} (${key}): ${(error as Error).message}`);
      if (effect.kind === "dismiss") await dismissalRefused(desk, key, effect);
      // A gate that nobody was told of must stay owed. Anything else is not worth failing the job over and over.
      else if (key.startsWith("ask-")) desk.fault ??= error;
      else store.note({ type: "delivered", key });
    }
  }
}

async function carryOut(desk: Desk, key: string, effect: Exclude<Effect, { kind: "comment" }>): Promise<unknown> {
  const { octokit, repo, graphql } = desk.services.api;
  const pull = desk.thread.onGitHub?.pull;
  const mutate = (name: string, input: string, id: string | undefined): Promise<unknown> | undefined =>
    id ? graphql(`mutation ($id: ID!) { ${name}(input: {${input}}) { clientMutationId } }`, { id }) : undefined;
  switch (effect.kind) {
    case "reaction":
      return octokit.reactions.createForIssueComment({ ...repo, comment_id: effect.comment, content: effect.content });
    case "label":
      return octokit.issues.addLabels({ ...repo, issue_number: desk.store.number, labels: [effect.name] });
    case "reviewers":
      return pull && requestReviews(desk, pull.number, effect.names);
    case "dismiss":
      return octokit.pulls.dismissReview({
        ...repo,
        pull_number: desk.commentTarget,
        review_id: effect.review,
        message: DISMISSAL,
      });
    case "outdate":
      return mutate(
        "minimizeComment",
        "subjectId: $id, classifier: OUTDATED",
        desk.thread.delivered.get(effect.key)?.nodeId,
      );
    case "describe":
      return describePull(desk, effect);
    case "merge":
      return mergePull(desk, key, effect);
    case "auto-merge-off":
      return mutate("disablePullRequestAutoMerge", "pullRequestId: $id", pull?.nodeId);
    case "ready":
      return mutate("markPullRequestReadyForReview", "pullRequestId: $id", pull?.nodeId);
  }
}

/** One name that GitHub will not take fails the whole request, so then each is asked alone. The gate's comment mentions them all. */
async function requestReviews(desk: Desk, pull_number: number, names: readonly string[]): Promise<void> {
  const { octokit, repo } = desk.services.api;
  const reviewers = names.filter((name) => !name.includes("/"));
  const team_reviewers = names.flatMap((name) => name.split("/")[1] ?? []);
  try {
    await octokit.pulls.requestReviewers({ ...repo, pull_number, reviewers, team_reviewers });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (names.length === 1) desk.services.log(`GitHub would not request a review from ${names[0]}.`);
    else for (const name of names) await requestReviews(desk, pull_number, [name]);
  }
}

/** The effect stays owed, which holds the roll-up, until the review is dismissed by whoever may. */
async function dismissalRefused(desk: Desk, key: string, effect: Extract<Effect, { kind: "dismiss" }>): Promise<void> {
  const { octokit, repo } = desk.services.api;
  const { data } = await octokit.pulls.getReview({
    ...repo,
    pull_number: desk.commentTarget,
    review_id: effect.review,
  });
  if (data.state === "DISMISSED") desk.store.note({ type: "delivered", key });
  else desk.store.enqueue(`undismissed-${effect.review}`, { kind: "comment", body: undismissedComment(effect.by) });
}
