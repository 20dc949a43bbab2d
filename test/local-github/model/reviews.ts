import { HttpError, invalid } from "../core/http.js";
import { changesBetween, type FileChange } from "../git/backend.js";
import { reviewCommentJson, reviewJson } from "../json/pulls.js";
import { checkBody, raiseOnPull, record } from "./issues.js";
import type { Repository } from "./repository.js";
import type { Actor, Pull, Review, ReviewComment } from "./types.js";

export interface InlineComment {
  path: string;
  body: string;
  line?: number;
  start_line?: number;
  side?: "LEFT" | "RIGHT";
  position?: number;
}

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

export interface NewReview {
  event?: keyof typeof STATES;
  body?: string;
  commit_id?: string;
  comments?: InlineComment[];
}

function refused(reason: string): HttpError {
  return new HttpError(422, "Unprocessable Entity", [reason]);
}

/** Only lines that the diff shows can be commented on. */
function locate(files: FileChange[], at: InlineComment): Pick<ReviewComment, "line" | "position" | "diffHunk"> {
  const lines = files.find((file) => file.path === at.path)?.patch.split("\n");
  if (!lines) throw refused("Path could not be resolved");
  const left = at.side === "LEFT";
  let line = 0;
  let hunkStart = 0;
  for (const [position, text] of lines.entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) {
      line = Number(header[left ? 1 : 2]) - 1;
      hunkStart = position;
      continue;
    }
    const onSide = text[0] === " " || text[0] === (left ? "-" : "+");
    if (onSide) line += 1;
    if (at.line === undefined ? position === at.position : onSide && line === at.line) {
      return { line, position, diffHunk: lines.slice(hunkStart, position + 1).join("\n") };
    }
  }
  throw refused("Line could not be resolved");
}

function announceReview(repo: Repository, actor: Actor, pull: Pull, review: Review, action: string): void {
  const json = { ...reviewJson(repo, pull, review), state: review.state.toLowerCase(), body: review.body || null };
  raiseOnPull(repo, actor, pull, `pull_request_review.${action}`, { review: json });
}

/** Without an `event` the review stays pending, and only its author sees it. */
export function addReview(repo: Repository, actor: Actor, issue: Pull, request: NewReview): Review {
  const commitId = request.commit_id ?? issue.pull.headSha;
  if (!repo.git.commit(commitId)) throw refused("The commitOID is not part of the pull request");
  refuseSecondPending(actor, issue);
  const review: Review = {
    id: repo.hub.nextId("review"),
    user: actor.user,
    body: request.body ?? "",
    state: "PENDING",
    commitId,
    comments: [],
  };
  review.comments = (request.comments ?? []).map((comment) => ({
    id: repo.hub.nextId(),
    review,
    path: comment.path,
    body: comment.body,
    side: comment.side ?? "RIGHT",
    startLine: comment.start_line ?? null,
    reactions: [],
    createdAt: repo.hub.timestamp(),
    ...locate(changesBetween(repo.git, issue.pull.baseSha, commitId), comment),
  }));
  if (request.event) submitReview(repo, actor, issue, review, request.event);
  else issue.pull.reviews.push(review);
  return review;
}

function refuseSecondPending({ user }: Actor, { pull }: Pull): void {
  if (pull.reviews.some((review) => review.state === "PENDING" && review.user === user))
    throw invalid("PullRequestReview", "user_id can only have one pending review per pull request", "user_id");
}

/** The first comment of each thread that everybody can see. */
export function listThreads({ pull }: Pull): ReviewComment[] {
  const submitted = pull.reviews.filter(({ state }) => state !== "PENDING");
  return submitted.flatMap(({ comments }) => comments.filter(({ inReplyTo }) => !inReplyTo));
}

/** Without a pending review to go in, a reply is submitted as a review of its own. */
export function addReply(
  repo: Repository,
  actor: Actor,
  issue: Pull,
  reply: { thread: ReviewComment; body: string; pending?: Review },
): ReviewComment {
  const { thread, body, pending } = reply;
  checkBody("PullRequestReviewComment", body);
  const review = pending ?? addReview(repo, actor, issue, {});
  const comment = {
    ...thread,
    id: repo.hub.nextId(),
    review,
    body,
    inReplyTo: thread,
    reactions: [],
    createdAt: repo.hub.timestamp(),
  };
  review.comments.push(comment);
  if (!pending) submitReview(repo, actor, issue, review, "COMMENT");
  return comment;
}

export function submitReview(
  repo: Repository,
  actor: Actor,
  issue: Pull,
  review: Review,
  event: keyof typeof STATES,
): void {
  checkBody("PullRequestReview", review.body);
  if (actor.user === issue.user && event !== "COMMENT") {
    throw refused(`Review Can not ${event === "APPROVE" ? "approve" : "request changes on"} your own pull request`);
  }
  if (event === "APPROVE" && actor.kind === "job" && !repo.settings.actionsCanCreatePullRequests) {
    throw refused("GitHub Actions is not permitted to approve pull requests.");
  }
  if (event !== "APPROVE" && !review.body && review.comments.length === 0) {
    throw refused("Review You need to leave a comment indicating the requested changes.");
  }
  review.state = STATES[event];
  review.submittedAt = issue.updatedAt = repo.hub.timestamp();
  if (!issue.pull.reviews.includes(review)) issue.pull.reviews.push(review);
  issue.pull.reviewers = issue.pull.reviewers.filter((user) => user !== actor.user);
  issue.timeline.push({ kind: "review", review });
  announceReview(repo, actor, issue, review, "submitted");
  for (const comment of review.comments) {
    const extra = { comment: reviewCommentJson(repo, issue, comment, true) };
    raiseOnPull(repo, actor, issue, "pull_request_review_comment.created", extra);
  }
}

export function dismissReview(
  repo: Repository,
  actor: Actor,
  pull: Pull,
  review: Review,
  message: string | null,
  commit?: string,
): void {
  const state = review.state.toLowerCase();
  if (state !== "approved" && state !== "changes_requested") {
    throw new HttpError(422, "Validation Failed", [`Can not dismiss a ${state} pull request review`]);
  }
  review.state = "DISMISSED";
  record(repo, actor, pull, "review_dismissed", {
    dismissed_review: {
      state,
      review_id: review.id,
      dismissal_message: message,
      ...(commit && { dismissal_commit_id: commit }),
    },
  });
  announceReview(repo, actor, pull, review, "dismissed");
}
