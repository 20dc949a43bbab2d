import { type Api, ifRefused } from "../client/api.js";
import { repliesReviewBody } from "../render/thread-replies.js";
import { mask, type ThreadServices } from "../services.js";
import { withMarker } from "../thread/comments.js";
import type { ThreadReply } from "../thread/events.js";
import { keyInMarker } from "../thread/markers.js";
import type { Timeline } from "../thread/timeline.js";

type Services = Pick<ThreadServices, "api" | "secrets" | "bot">;

interface WantedReplies {
  key: string;
  on: number;
  replies: readonly ThreadReply[];
}

/** GitHub ends a GraphQL request after ten seconds. */
const REPLIES_PER_REQUEST = 10;
const ONCE = { request: { once: true } };

/** Posts replies in review threads, unless they are there already. Several go as one review, which notifies once. */
export async function postThreadReplies(services: Services, timeline: Timeline, wanted: WantedReplies): Promise<void> {
  const [first, second] = wanted.replies;
  if (second) await postAsReview(services, timeline, wanted);
  else if (first) await postAlone(services, wanted, first);
}

async function postAlone(services: Services, { key, on }: WantedReplies, reply: ThreadReply): Promise<void> {
  const { octokit, repo, createOnce } = services.api;
  const pull = { ...repo, pull_number: on };
  const find = async (): Promise<object | undefined> => {
    const comments = await octokit.paginate(octokit.pulls.listReviewComments, { ...pull, per_page: 100 });
    return comments.find(({ user, body }) => user?.login === services.bot && keyInMarker(body) === key);
  };
  const body = withMarker(services, { key, on, body: reply.body });
  const create = (request: object): Promise<object> =>
    octokit.pulls.createReplyForReviewComment({ ...pull, comment_id: reply.thread, body, request });
  if (!(await find())) await createOnce(create, find);
}

async function postAsReview(services: Services, timeline: Timeline, wanted: WantedReplies): Promise<void> {
  const find = (): object | undefined =>
    timeline.items.find(
      ({ event, user, state, body }) =>
        event === "reviewed" &&
        state?.toLowerCase() !== "pending" &&
        user?.login === services.bot &&
        keyInMarker(body ?? "") === wanted.key,
    );
  // An earlier run's pull request is not among the timelines that every job reads.
  if (!timeline.isRead) await timeline.refresh();
  if (find()) return;
  await services.api.createOnce(
    () => writeReview(services, wanted),
    () => timeline.refresh().then(find),
  );
}

/** Nobody sees a review until it is submitted, so one that was left half-written is deleted and begun again. */
async function writeReview(services: Services, { key, on, replies }: WantedReplies): Promise<object> {
  const { octokit, repo, graphql } = services.api;
  const pull = { ...repo, pull_number: on };
  const discard = (review_id: number): Promise<unknown> =>
    octokit.pulls.deletePendingReview({ ...pull, review_id }).catch(ifRefused);
  const { threadIds, leftOver } = await readThreads(services.api, on);
  if (leftOver !== undefined) await discard(leftOver);

  const placed = replies.filter(({ thread }) => threadIds.has(thread));
  const unplaced = replies.filter(({ thread }) => !threadIds.has(thread));
  const body = withMarker(services, { key, on, body: repliesReviewBody(placed.length, unplaced) });
  const { data: review } = await octokit.pulls.createReview({ ...pull, body, ...ONCE });
  try {
    for (let start = 0; start < placed.length; start += REPLIES_PER_REQUEST) {
      const inputs = placed.slice(start, start + REPLIES_PER_REQUEST).map((reply) => ({
        pullRequestReviewId: review.node_id,
        pullRequestReviewThreadId: threadIds.get(reply.thread),
        body: mask(services, reply.body),
      }));
      const variables = Object.fromEntries(inputs.map((input, index) => [`reply${index}`, input]));
      await graphql(buildMutation(Object.keys(variables)), { ...variables, ...ONCE });
    }
    return await octokit.pulls.submitReview({ ...pull, review_id: review.id, event: "COMMENT", body, ...ONCE });
  } catch (error) {
    // While it is pending, GitHub takes no other reply from the same account. The first error is the one to report.
    await discard(review.id).catch(() => {});
    throw error;
  }
}

function buildMutation(names: readonly string[]): string {
  const parameters = names.map((name) => `$${name}: AddPullRequestReviewThreadReplyInput!`);
  const fields = names.map((name) => `${name}: addPullRequestReviewThreadReply(input: $${name}) { clientMutationId }`);
  return `mutation (${parameters.join(", ")}) { ${fields.join(" ")} }`;
}

const THREADS = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviews(states: PENDING, first: 1) { nodes { fullDatabaseId body } }
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`;

interface ThreadsPage {
  repository: {
    pullRequest: {
      reviews: { nodes: { fullDatabaseId: string; body: string }[] };
      reviewThreads: {
        pageInfo: { hasNextPage: boolean; endCursor: string };
        nodes: { id: string; comments: { nodes: { fullDatabaseId: string }[] } }[];
      };
    };
  };
}

/** Each thread's node id by the id of its first comment, and a pending review that an earlier job of Towpath's began. */
async function readThreads(api: Api, number: number): Promise<{ threadIds: Map<number, string>; leftOver?: number }> {
  const threadIds = new Map<number, string>();
  for (let after: string | undefined; ; ) {
    const { repository } = await api.graphql<ThreadsPage>(THREADS, { ...api.repo, number, after });
    const { reviews, reviewThreads } = repository.pullRequest;
    for (const { id, comments } of reviewThreads.nodes) threadIds.set(Number(comments.nodes[0]?.fullDatabaseId), id);
    after = reviewThreads.pageInfo.endCursor;
    if (reviewThreads.pageInfo.hasNextPage) continue;
    // Other workflows have the same account, and their reviews are not Towpath's to delete.
    const own = reviews.nodes.find(({ body }) => keyInMarker(body) !== undefined);
    return { threadIds, leftOver: own && Number(own.fullDatabaseId) };
  }
}
