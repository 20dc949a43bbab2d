import type { Config } from "../../config/config.js";
import type { GateRequest } from "../../engine/events.js";
import { sameLogin } from "../../engine/gates/approvers.js";
import { isFinalStep } from "../../engine/gates/position.js";
import { statusOf, type Visit } from "../../engine/state.js";
import { changesFiles } from "../../workflow/model.js";
import { accessOf } from "../client/people.js";
import type { Post } from "../discussion/posts.js";
import {
  lateApprovalProblem,
  noGateToApproveProblem,
  withCommandHint,
  withRemarksPassedOn,
} from "../render/revisions.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isOneOff } from "../thread/one-off.js";
import { isAbandoned } from "../thread/run-standing.js";
import { staleAt } from "../thread/staleness.js";
import type { ThreadStore } from "../thread/store.js";
import { decide, waitingGate } from "./decide.js";
import { type DecideContext, type Decider, type InputResponse, NO_ACCESS, type ReviewInput } from "./input.js";
import { listGateSteps } from "./named-gates.js";
import { joinReviewText, listInlineComments } from "./review-text.js";
import { findReviewedGate } from "./reviewed-gate.js";
import { findMarkdownProblem } from "./syntax/markdown-limits.js";

export async function decideByReview(
  context: DecideContext,
  input: ReviewInput,
  config: () => Config,
): Promise<InputResponse> {
  const { services, store } = context;
  const { current } = store;
  if (!current || input.on !== store.commentTarget || isAbandoned(current.run.state)) return {};
  // No agent of this run changes files unasked, so the request is for the pull request's author.
  const isForAuthor = isOneOff(current) || (!current.onGitHub.ownBranch && !changesFiles(current.bundle.root));
  if (!input.approves && isForAuthor && !waitingGate(current)?.request.rework) return {};
  const early = input.approves && !isOfCode(current, input.commit);
  const isLate = input.approves && !(await hasGateToCome(store, current));
  // With no gate to come, an approval of the code is an ordinary one, which GitHub itself counts.
  if (isLate && !early) return {};
  const access = await accessOf(services.api, input.by);
  if (access === "none") return waitingGate(current) ? NO_ACCESS : {};
  const reviewer = { ...context, input, access, config };
  const comments = listInlineComments(context.reader, input);
  const refused =
    isLate && !store.active
      ? lateApprovalProblem(context.reader.site)
      : findMarkdownProblem([input, ...comments].map(({ body }) => body).join("\n\n"), "This review");
  const take = input.approves ? approve : requestChanges;
  const response = refused ? { refused } : await take(reviewer, current, comments);
  if (early) store.enqueue(`dismiss-${input.id}`, { kind: "dismiss", review: input.id, by: input.by });
  return response;
}

/** A finished run may be about to go back, for a push or a request that came just before the review. */
async function hasGateToCome(store: ThreadStore, current: CurrentRun): Promise<boolean> {
  if (listGateSteps(current.bundle).length === 0) return false;
  if (store.active) return true;
  if (store.thread.pullClosed) return false;
  if (current.onGitHub.deferredRevisions.length > 0) return true;
  return (await staleAt(current, current.branch.shown)).some(({ visit }) => visit.stepType === "gate");
}

type Reviewer = Decider & { input: ReviewInput };

/** An approval that only came at the wrong time. Each of these replies has a command of its own. */
const MISTIMED = ["review.not-counted", "gate.moved", "gate.not-announced", "gate.unnamed"];

async function approve(reviewer: Reviewer, current: CurrentRun, comments: Post[]): Promise<InputResponse> {
  const { reader, input } = reviewer;
  const text = joinReviewText(input.body, comments);
  const response = waitingGate(current)
    ? await decide(reviewer, { intent: { verb: "approve" }, text, commit: input.commit })
    : { refused: noGateToApproveProblem(reader.site, current.run.state, findPausedGate(current)) };
  if (!("refused" in response)) return response;
  if (!MISTIMED.includes(response.refused.code)) return { refused: withCommandHint(reader.site, response.refused) };
  return text === "" ? response : { refused: withRemarksPassedOn(response.refused) };
}

function findPausedGate({ run, onGitHub }: CurrentRun): Visit | undefined {
  const visit = run.state.visits.get(onGitHub.announcements.at(-1)?.path ?? "");
  return visit?.request?.kind === "gate" && !visit.decision ? visit : undefined;
}

async function requestChanges(reviewer: Reviewer, current: CurrentRun, comments: Post[]): Promise<InputResponse> {
  const { reader, input } = reviewer;
  const files = comments.flatMap(({ place }) => place?.path ?? []);
  const gate = findReviewedGate(reviewer, current, files);
  const text = joinReviewText(input.body, comments);
  const response = await decide(reviewer, { intent: { verb: "revise" }, text, gate, files });
  return "refused" in response ? { refused: withCommandHint(reader.site, response.refused) } : response;
}

/** Whether an approval of this commit is an approval of the code, and so may count under branch rules too. */
function isOfCode(current: CurrentRun, commit: string): boolean {
  const { onGitHub, branch, run } = current;
  const gate = waitingGate(current);
  if (gate && !isCodeGate(current, gate.path)) return false;
  // On a person's own pull request, any other review is an ordinary review of their code.
  if (!onGitHub.ownBranch) return true;
  if (!gate && statusOf(run.state) !== "completed") return false;
  // A review that was begun at an earlier gate keeps that gate's commit, however late it is sent.
  const shownAt = onGitHub.announcements.filter((announcement) => announcement.commit === commit);
  return commit === branch.shown || shownAt.length === 0 || shownAt.some(({ path }) => isCodeGate(current, path));
}

function isCodeGate({ bundle, run }: CurrentRun, path: string): boolean {
  const gate = run.state.visits.get(path);
  const covers = (gate?.request as GateRequest | undefined)?.covers;
  if (covers !== undefined) return covers === "diff";
  return gate ? isFinalStep(bundle, gate) : bundle.root.steps.at(-1)?.id === path;
}

export function withdrawReview(store: ThreadStore, review: number, by: string): InputResponse {
  const { thread } = store;
  if (thread.outbox.has(`dismiss-${review}`)) {
    store.record({ type: "delivered", key: `dismiss-${review}` });
    // Towpath had asked for this dismissal, so it does not mean that the reviewer has changed their mind.
    if (store.knows(`undismissed-${review}`)) return {};
  }
  const vote = thread.onGitHub?.votes.find((cast) => cast.review === review);
  if (vote && sameLogin(vote.by, by)) store.record({ type: "withdrawn", review });
  return {};
}
