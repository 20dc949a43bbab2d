import { tokenMay } from "../core/access.js";
import { found, HttpError, invalid } from "../core/http.js";
import { type Call, created, NO_CONTENT, ok, paged, route } from "../core/route.js";
import { userJson } from "../json/accounts.js";
import { reviewCommentJson, reviewJson, simplePullJson, teamJson } from "../json/pulls.js";
import { announce, record } from "../model/issues.js";
import { addReply, addReview, dismissReview, listThreads, submitReview } from "../model/reviews.js";
import type { Pull, Review, ReviewComment, Team, User } from "../model/types.js";
import { pullOf } from "./lookup.js";

const PULL = "~/pulls/{pull_number}";

function visibleReviews(call: Call): Review[] {
  return pullOf(call).pull.reviews.filter(({ state, user }) => state !== "PENDING" || user === call.actor.user);
}

function reviewOf(call: Call): Review {
  return found(visibleReviews(call).find(({ id }) => id === Number(call.params.review_id)));
}

/** One bad name fails the whole request. */
function named({ hub, repo, actor, body }: Call, issue: Pull): { users: User[]; teams: Team[] } {
  const stranger = new HttpError(
    422,
    `Reviews may only be requested from collaborators. One or more of the users or teams you specified is not a collaborator of the ${repo.fullName} repository.`,
  );
  const users = (body.reviewers ?? []).map((login: string) => {
    const user = hub.user(login);
    if (user === issue.user) throw new HttpError(422, "Review cannot be requested from pull request author.");
    if (!user || repo.roleOf(user) === "none") throw stranger;
    return user;
  });
  const teams = (body.team_reviewers ?? []).map((name: string) => {
    const team = hub.teams.find(({ org, slug }) => org === repo.owner.login && slug === name);
    if (!team) throw stranger;
    if (tokenMay(repo, actor, "members", "read")) return team;
    throw invalid(
      "PullRequest",
      `Could not resolve to a node with the global id of 'T_${team.id}'.`,
      "data",
      "unprocessable",
    );
  });
  return { users, teams };
}

function changeRequests(call: Call, event: "review_requested" | "review_request_removed"): object {
  const { hub, repo, actor } = call;
  const issue = pullOf(call);
  const { users, teams } = named(call, issue);
  const change = <T>(list: T[], entry: T, whom: object): void => {
    if (list.includes(entry) === (event === "review_requested")) return;
    if (event === "review_requested") list.push(entry);
    else list.splice(list.indexOf(entry), 1);
    record(repo, actor, issue, event, { review_requester: userJson(hub, actor.user), ...whom });
    announce(repo, actor, issue, event, whom);
  };
  for (const user of users) change(issue.pull.reviewers, user, { requested_reviewer: userJson(hub, user) });
  for (const team of teams) change(issue.pull.teams, team, { requested_team: teamJson(repo, team) });
  return simplePullJson(repo, issue);
}

export const reviewRoutes = [
  route(`GET ${PULL}/requested_reviewers`, "pull_requests", "none", (call) => {
    const { requested_reviewers: users, requested_teams: teams } = simplePullJson(call.repo, pullOf(call));
    return ok({ users, teams });
  }),
  route(`POST ${PULL}/requested_reviewers`, "pull_requests", "triage", (call) =>
    created(changeRequests(call, "review_requested")),
  ),
  route(`DELETE ${PULL}/requested_reviewers`, "pull_requests", "triage", (call) =>
    ok(changeRequests(call, "review_request_removed")),
  ),
  route(`GET ${PULL}/reviews`, "pull_requests", "none", (call) =>
    paged(call, visibleReviews(call), (review) => reviewJson(call.repo, pullOf(call), review)),
  ),
  route(`POST ${PULL}/reviews`, "pull_requests", "none", (call) =>
    ok(reviewJson(call.repo, pullOf(call), addReview(call.repo, call.actor, pullOf(call), call.body))),
  ),
  route(`GET ${PULL}/reviews/{review_id}`, "pull_requests", "none", (call) =>
    ok(reviewJson(call.repo, pullOf(call), reviewOf(call))),
  ),
  route(`DELETE ${PULL}/reviews/{review_id}`, "pull_requests", "none", (call) => {
    const review = reviewOf(call);
    if (review.state !== "PENDING")
      throw new HttpError(422, "Unprocessable Entity", ["Can not delete a non-pending pull request review"]);
    const { pull } = pullOf(call);
    pull.reviews = pull.reviews.filter((other) => other !== review);
    return ok(reviewJson(call.repo, pullOf(call), review));
  }),
  route(`POST ${PULL}/reviews/{review_id}/events`, "pull_requests", "none", (call) => {
    const review = reviewOf(call);
    if (review.state !== "PENDING") throw new HttpError(422, "Unprocessable Entity", ["Could not submit the review"]);
    review.body = call.body.body ?? review.body;
    submitReview(call.repo, call.actor, pullOf(call), review, call.body.event);
    return ok(reviewJson(call.repo, pullOf(call), review));
  }),
  route(`PUT ${PULL}/reviews/{review_id}/dismissals`, "pull_requests", "write", (call) => {
    const { repo, actor } = call;
    if (repo.settings.reviewDismissers?.includes(actor.user.login) === false) {
      throw new HttpError(403, "You are not authorized to dismiss reviews on this branch.");
    }
    dismissReview(repo, actor, pullOf(call), reviewOf(call), call.body.message);
    return ok(reviewJson(repo, pullOf(call), reviewOf(call)));
  }),
  route(`GET ${PULL}/reviews/{review_id}/comments`, "pull_requests", "none", (call) =>
    paged(call, reviewOf(call).comments, (comment) => reviewCommentJson(call.repo, pullOf(call), comment, false)),
  ),
  route(`GET ${PULL}/comments`, "pull_requests", "none", (call) => {
    const comments = visibleReviews(call).flatMap((review) => review.comments);
    return paged(call, comments, (comment) => reviewCommentJson(call.repo, pullOf(call), comment, true));
  }),
  route("GET ~/pulls/comments/{comment_id}", "pull_requests", "none", ({ repo, params }) => {
    const all = repo.pulls.flatMap((issue) =>
      issue.pull.reviews.flatMap(({ comments }) => comments.map((comment) => ({ issue, comment }))),
    );
    const { issue, comment } = found(all.find((one) => one.comment.id === Number(params.comment_id)));
    return ok(reviewCommentJson(repo, issue, comment, true));
  }),
  route(`POST ${PULL}/comments`, "pull_requests", "none", (call) => {
    const { repo, actor, body } = call;
    const review = addReview(repo, actor, pullOf(call), {
      event: "COMMENT",
      commit_id: body.commit_id,
      comments: [body],
    });
    return created(reviewCommentJson(repo, pullOf(call), review.comments[0] as ReviewComment, true));
  }),
  route(`POST ${PULL}/comments/{comment_id}/replies`, "pull_requests", "none", (call) => {
    const { repo, actor, body, params } = call;
    const thread = found(listThreads(pullOf(call)).find(({ id }) => id === Number(params.comment_id)));
    const reply = addReply(repo, actor, pullOf(call), { thread, body: body.body });
    return created(reviewCommentJson(repo, pullOf(call), reply, true));
  }),
  route("DELETE ~/pulls/comments/{comment_id}", "pull_requests", "write", ({ repo, params }) => {
    const isNamed = ({ id }: ReviewComment) => id === Number(params.comment_id);
    const review = found(repo.pulls.flatMap(({ pull }) => pull.reviews).find(({ comments }) => comments.some(isNamed)));
    review.comments = review.comments.filter((comment) => !isNamed(comment));
    return NO_CONTENT;
  }),
];
