import { requireRole } from "../core/access.js";
import { found, HttpError } from "../core/http.js";
import { type Call, created, NO_CONTENT, ok, paged, type Route, route } from "../core/route.js";
import { commentJson, reactionJson } from "../json/issues.js";
import { addComment, deleteComment, editComment } from "../model/issues.js";
import type { Comment, Issue } from "../model/types.js";
import { issueOf, ordered, permitted, THREAD } from "./lookup.js";

function commentOf(call: Call, level: "read" | "write"): Comment {
  const comment = found(call.repo.comments.get(Number(call.params.comment_id)));
  permitted(call, comment.issue, level);
  return comment;
}

/** Anyone with write access may edit or delete anyone's comment, the bot's included. */
function editable(call: Call): Comment {
  const comment = commentOf(call, "write");
  if (comment.user !== call.actor.user) requireRole(call.repo, call.actor, "write");
  return comment;
}

type Reactable = Issue | Pick<Comment, "issue" | "reactions">;

function reviewCommentOf(call: Call, level: "read" | "write"): Reactable {
  const all = call.repo.pulls.flatMap((issue) =>
    issue.pull.reviews.flatMap(({ comments }) => comments.map(({ id, reactions }) => ({ id, reactions, issue }))),
  );
  const comment = found(all.find(({ id }) => id === Number(call.params.comment_id)));
  permitted(call, comment.issue, level);
  return comment;
}

function reactionRoutes(path: string, subject: (call: Call, level: "read" | "write") => Reactable): Route[] {
  return [
    route(`GET ${path}/reactions`, THREAD, "none", (call) => {
      const wanted = call.query.content;
      const reactions = subject(call, "read").reactions.filter(({ content }) => !wanted || content === wanted);
      return paged(call, reactions, (reaction) => reactionJson(call.repo, reaction));
    }),
    route(`POST ${path}/reactions`, THREAD, "none", (call) => {
      const { hub, repo, actor, body } = call;
      const target = subject(call, "write");
      if (("issue" in target ? target.issue : target).locked) throw new HttpError(403, "Issue is locked");
      const { reactions } = target;
      const earlier = reactions.find(({ user, content }) => user === actor.user && content === body.content);
      if (earlier) return ok(reactionJson(repo, earlier));
      const reaction = { id: hub.nextId(), user: actor.user, content: body.content, createdAt: hub.timestamp() };
      reactions.push(reaction);
      return created(reactionJson(repo, reaction));
    }),
    route(`DELETE ${path}/reactions/{reaction_id}`, THREAD, "none", (call) => {
      const { reactions } = subject(call, "write");
      const index = reactions.findIndex(
        ({ id, user }) => id === Number(call.params.reaction_id) && user === call.actor.user,
      );
      reactions.splice(found(index >= 0 && index), 1);
      return NO_CONTENT;
    }),
  ];
}

export const commentRoutes = [
  route("GET ~/issues/comments", THREAD, "none", (call) =>
    paged(call, ordered(call, [...call.repo.comments.values()], "asc"), (comment) => commentJson(call.repo, comment)),
  ),
  route("GET ~/issues/{issue_number}/comments", THREAD, "none", (call) => {
    // An issue's own comments cannot be sorted: GitHub ignores `sort` and `direction` here.
    const comments = ordered({ ...call, query: { since: call.query.since } }, issueOf(call).comments, "asc");
    return paged(call, comments, (comment) => commentJson(call.repo, comment));
  }),
  route("POST ~/issues/{issue_number}/comments", THREAD, "none", (call) =>
    created(commentJson(call.repo, addComment(call.repo, call.actor, issueOf(call, "write"), call.body.body))),
  ),
  route("GET ~/issues/comments/{comment_id}", THREAD, "none", (call) =>
    ok(commentJson(call.repo, commentOf(call, "read"))),
  ),
  route("PATCH ~/issues/comments/{comment_id}", THREAD, "none", (call) => {
    const comment = editable(call);
    editComment(call.repo, call.actor, comment, call.body.body);
    return ok(commentJson(call.repo, comment));
  }),
  route("DELETE ~/issues/comments/{comment_id}", THREAD, "none", (call) => {
    deleteComment(call.repo, call.actor, editable(call));
    return NO_CONTENT;
  }),
  ...reactionRoutes("~/issues/comments/{comment_id}", commentOf),
  ...reactionRoutes("~/pulls/comments/{comment_id}", reviewCommentOf),
  ...reactionRoutes("~/issues/{issue_number}", issueOf),
];
