import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { GraphQLSchema } from "graphql";
import { canSee, requireRole, requireScope } from "../core/access.js";
import { HttpError } from "../core/http.js";
import type { Hub } from "../core/hub.js";
import { type Call, ok, type Reply, route, undescribed } from "../core/route.js";
import { nodeId } from "../json/accounts.js";
import { pageOf } from "../json/issues.js";
import { isPull, record } from "../model/issues.js";
import { mergeableState } from "../model/mergeability.js";
import { setDraft } from "../model/pulls.js";
import type { Repository } from "../model/repository.js";
import { addReply, listThreads } from "../model/reviews.js";
import type { Comment, Issue, MergeMethod, Pull, Review, ReviewComment, User } from "../model/types.js";

const require = createRequire(import.meta.url);
const ERROR_TYPES: Record<number, string> = { 403: "FORBIDDEN", 404: "NOT_FOUND" };
let schema: GraphQLSchema | undefined;

// The package exports only an ES module, which a synchronous handler cannot load on demand.
function githubSchema(): GraphQLSchema {
  if (!schema) {
    const file = new URL("../../../node_modules/@octokit/graphql-schema/schema.json", import.meta.url);
    const json = JSON.parse(readFileSync(file, "utf8"));
    schema = require("graphql").buildClientSchema(json.data ?? json, { assumeValid: true });
  }
  return schema as GraphQLSchema;
}

/** GraphQL names a bot without its `[bot]` suffix. */
function actorNode({ login, type }: User): object {
  return { __typename: type, login: login.replace(/\[bot\]$/, "") };
}

function threadNode(repo: Repository, issue: Issue): object {
  const edits = (issue.revisions.length > 1 ? issue.revisions : [])
    .map(({ body, editor, at }) => ({
      editedAt: at,
      createdAt: at,
      deletedAt: null,
      diff: body,
      editor: actorNode(editor),
    }))
    .reverse();
  const { pull } = issue;
  return {
    __typename: pull ? "PullRequest" : "Issue",
    id: nodeId(pull ? "PR" : "I", issue.id),
    number: issue.number,
    title: issue.title,
    body: issue.body ?? "",
    url: pageOf(repo, issue),
    state: pull?.merged ? "MERGED" : issue.state.toUpperCase(),
    author: actorNode(issue.user),
    createdAt: issue.createdAt,
    lastEditedAt: edits[0]?.editedAt,
    editor: edits[0]?.editor,
    isDraft: pull?.draft,
    headRefOid: pull?.headSha,
    autoMergeRequest: pull?.autoMerge && { mergeMethod: pull.autoMerge.method.toUpperCase() },
    userContentEdits: ({ first, last }: { first?: number; last?: number }) => {
      const count = first ?? last;
      if (count === undefined || count > 100) {
        throw new HttpError(
          422,
          "You must provide a `first` or `last` value of at most 100 to paginate `userContentEdits`.",
        );
      }
      return { totalCount: edits.length, nodes: first === undefined ? edits.slice(-count) : edits.slice(0, count) };
    },
  };
}

/** Only its own author sees a pending review. */
function reviewFields(issue: Pull, viewer: User): object {
  return {
    reviews: ({ states, first }: { states?: string[]; first: number }) => ({
      nodes: issue.pull.reviews
        .filter(({ state, user }) => (states?.includes(state) ?? true) && (state !== "PENDING" || user === viewer))
        .slice(0, first)
        .map(({ id, body }) => ({ id: nodeId("PRR", id), fullDatabaseId: String(id), body })),
    }),
    reviewThreads: ({ first, last, after }: { first?: number; last?: number; after?: string }) => {
      const threads = listThreads(issue);
      const end = first === undefined ? threads.length : Number(after ?? 0) + first;
      return {
        pageInfo: { hasNextPage: end < threads.length, endCursor: String(end) },
        nodes: threads.slice(Math.max(end - (first ?? last ?? 0), 0), end).map(({ id, isResolved = false }) => ({
          id: nodeId("PRRT", id),
          isResolved,
          comments: { nodes: [{ fullDatabaseId: String(id) }] },
        })),
      };
    },
  };
}

function findNode<T>(hub: Hub, id: string, search: (repo: Repository) => T | undefined): [Repository, T] {
  for (const repo of hub.repositories.values()) {
    const node = search(repo);
    if (node) return [repo, node];
  }
  throw new HttpError(404, `Could not resolve to a node with the global id of '${id}'`);
}

const POST_TYPES = { IC: "IssueComment", PRR: "PullRequestReview", PRRC: "PullRequestReviewComment" };

/** Anything that can be hidden. */
interface Post {
  kind: keyof typeof POST_TYPES;
  issue: Issue;
  user: User;
  stored: Comment | Review | ReviewComment;
}

function findPost(hub: Hub, id: string): [Repository, Post] {
  return findNode(hub, id, ({ comments, pulls }): Post | undefined => {
    const comment = comments.get(Number(id.replace(/^IC_/, "")));
    if (comment) return { kind: "IC", issue: comment.issue, user: comment.user, stored: comment };
    const posts = pulls.flatMap((issue) =>
      issue.pull.reviews.flatMap((review): Post[] => [
        { kind: "PRR", issue, user: review.user, stored: review },
        ...review.comments.map((stored): Post => ({ kind: "PRRC", issue, user: review.user, stored })),
      ]),
    );
    return posts.find(({ kind, stored }) => nodeId(kind, stored.id) === id);
  });
}

function postNode({ kind, stored: { id, minimizedReason } }: Post): object {
  return { __typename: POST_TYPES[kind], id: nodeId(kind, id), isMinimized: Boolean(minimizedReason), minimizedReason };
}

function resolvers({ hub, actor }: Call): object {
  const changePull = (input: any, change: (repo: Repository, pull: Pull) => void): object => {
    const id = input.pullRequestId;
    const [repo, pull] = findNode(hub, id, ({ pulls }) => pulls.find((issue) => nodeId("PR", issue.id) === id));
    for (const scope of ["pull_requests", "contents"]) requireScope(repo, actor, [scope], "write");
    if (actor.user !== pull.user) requireRole(repo, actor, "write");
    if (pull.state === "closed") throw new HttpError(422, "Pull request is closed");
    change(repo, pull);
    hub.emit("change", repo);
    return { clientMutationId: input.clientMutationId, pullRequest: threadNode(repo, pull) };
  };
  return {
    viewer: actorNode(actor.user),
    nodes: ({ ids }: { ids: string[] }) => {
      if (ids.length > 100) throw new HttpError(422, "You may not provide more than 100 node ids.");
      // An error in the list makes that entry null, and leaves the others.
      return ids.map((id) => {
        try {
          const [repo, post] = findPost(hub, id);
          if (!canSee(repo, actor))
            throw new HttpError(404, `Could not resolve to a node with the global id of '${id}'`);
          requireScope(repo, actor, [post.issue.pull ? "pull_requests" : "issues"], "read");
          return postNode(post);
        } catch (error) {
          return error;
        }
      });
    },
    repository: ({ owner, name }: any) => {
      const repo = hub.repository(`${owner}/${name}`);
      if (!repo || !canSee(repo, actor)) {
        throw new HttpError(404, `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      }
      const thread =
        (what: string, fits: (issue: Issue) => boolean) =>
        (args: { number: number }): object => {
          const issue = repo.issues[args.number - 1];
          if (!issue || !fits(issue))
            throw new HttpError(404, `Could not resolve to ${what} with the number of ${args.number}.`);
          requireScope(repo, actor, [issue.pull ? "pull_requests" : "issues"], "read");
          return { ...threadNode(repo, issue), ...(isPull(issue) && reviewFields(issue, actor.user)) };
        };
      return {
        id: nodeId("R", repo.id),
        nameWithOwner: repo.fullName,
        issueOrPullRequest: thread("an issue or pull request", () => true),
        issue: thread("an Issue", (issue) => !isPull(issue)),
        pullRequest: thread("a PullRequest", isPull),
      };
    },
    markPullRequestReadyForReview: ({ input }: any) =>
      changePull(input, (repo, pull) => setDraft(repo, actor, pull, false)),
    convertPullRequestToDraft: ({ input }: any) =>
      changePull(input, (repo, pull) => {
        if (!repo.settings.drafts)
          throw new HttpError(422, "Draft pull requests are not supported in this repository.");
        setDraft(repo, actor, pull, true);
      }),
    enablePullRequestAutoMerge: ({ input }: any) =>
      changePull(input, (repo, issue) => {
        requireRole(repo, actor, "write");
        const state = mergeableState(repo, issue);
        const method: MergeMethod = (input.mergeMethod ?? "MERGE").toLowerCase();
        if (!repo.settings.allowAutoMerge)
          throw new HttpError(422, "Pull request Auto merge is not allowed for this repository");
        if (method === "rebase")
          throw new HttpError(422, "Merge method rebase merging is not allowed on this repository");
        if (state === "draft") throw new HttpError(422, "Pull request Pull request is a draft");
        if (state === "clean" || state === "unstable")
          throw new HttpError(422, `Pull request Pull request is in ${state} status`);
        if ((input.expectedHeadOid ?? issue.pull.headSha) !== issue.pull.headSha)
          throw new HttpError(422, "Head branch was modified.");
        issue.pull.autoMerge = { actor, method };
        record(repo, actor, issue, "auto_merge_enabled");
      }),
    disablePullRequestAutoMerge: ({ input }: any) =>
      changePull(input, (repo, issue) => {
        issue.pull.autoMerge = undefined;
        record(repo, actor, issue, "auto_merge_disabled");
      }),
    addPullRequestReviewThreadReply: ({ input }: any) => {
      const { pullRequestReviewThreadId: threadId, pullRequestReviewId: reviewId, body } = input;
      const findThread = (issue: Pull) => listThreads(issue).find(({ id }) => nodeId("PRRT", id) === threadId);
      const [repo, issue] = findNode(hub, threadId, ({ pulls }) => pulls.find(findThread));
      requireScope(repo, actor, ["pull_requests"], "write");
      const pending = issue.pull.reviews.find(({ id, user }) => nodeId("PRR", id) === reviewId && user === actor.user);
      if (reviewId && pending?.state !== "PENDING") throw new HttpError(422, "Review has already been submitted.");
      addReply(repo, actor, issue, { thread: findThread(issue) as ReviewComment, body, pending });
      hub.emit("change", repo);
      return { clientMutationId: input.clientMutationId };
    },
    resolveReviewThread: ({ input }: any) => {
      const [repo, first] = findNode(hub, input.threadId, ({ pulls }) =>
        pulls.flatMap(listThreads).find(({ id }) => nodeId("PRRT", id) === input.threadId),
      );
      requireScope(repo, actor, ["contents"], "write");
      requireRole(repo, actor, "write");
      first.isResolved = true;
      hub.emit("change", repo);
      return { clientMutationId: input.clientMutationId };
    },
    minimizeComment: ({ input }: any) => {
      const [repo, comment] = findPost(hub, input.subjectId);
      requireScope(repo, actor, [comment.issue.pull ? "pull_requests" : "issues"], "write");
      if (actor.user !== comment.user) requireRole(repo, actor, "write");
      comment.stored.minimizedReason = input.classifier.toLowerCase();
      hub.emit("change", repo);
      return { clientMutationId: input.clientMutationId, minimizedComment: postNode(comment) };
    },
  };
}

/** GraphQL reports every failure with status 200. */
function execute(call: Call): Reply {
  const { graphqlSync } = require("graphql") as typeof import("graphql");
  const { query: source = "", variables: variableValues, operationName } = call.body;
  const { data, errors } = graphqlSync({
    schema: githubSchema(),
    source,
    variableValues,
    operationName,
    rootValue: resolvers(call),
  });
  const reported = errors?.map((error) => {
    const cause = error.originalError;
    if (cause instanceof HttpError) return { type: ERROR_TYPES[cause.status] ?? "UNPROCESSABLE", ...error.toJSON() };
    call.hub.violations.push({
      kind: data === undefined ? "request" : "route",
      request: "POST /graphql",
      message: error.message,
    });
    return error.toJSON();
  });
  return ok({ data, errors: reported });
}

export const graphqlRoutes = ["/graphql", "/api/graphql"].map((path) =>
  undescribed(route(`POST ${path}`, "any", "none", execute)),
);
