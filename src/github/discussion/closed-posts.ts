import type { Api } from "../client/api.js";

const BATCH = 100;

const QUERY = `query ($ids: [ID!]!, $owner: String!, $repo: String!, $pull: Int!, $withThreads: Boolean!) {
  nodes(ids: $ids) { ... on Minimizable { isMinimized } }
  repository(owner: $owner, name: $repo) @include(if: $withThreads) {
    pullRequest(number: $pull) {
      reviewThreads(last: 100) { nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } } }
    }
  }
}`;

interface Data {
  nodes: ({ isMinimized?: boolean } | null)[];
  repository?: { pullRequest: { reviewThreads: { nodes: ReviewThread[] } } };
}

interface ReviewThread {
  isResolved: boolean;
  comments: { nodes: { fullDatabaseId: string }[] };
}

export interface ClosedPosts {
  /** The node ids of the posts that were hidden, or deleted since the timeline was read. */
  hidden: Set<string>;
  /** The ids of the resolved threads' first comments. */
  resolved: Set<number>;
}

/** REST tells neither. One request serves a hundred posts. `pull` is given when there are inline comments. */
export async function readClosedPosts(api: Api, nodeIds: readonly string[], pull?: number): Promise<ClosedPosts> {
  const closed: ClosedPosts = { hidden: new Set(), resolved: new Set() };
  for (let start = 0; start < nodeIds.length; start += BATCH) {
    const ids = nodeIds.slice(start, start + BATCH);
    const variables = { ...api.repo, ids, pull: pull ?? 0, withThreads: pull !== undefined && start === 0 };
    const { nodes, repository } = await api.graphql<Data>(QUERY, variables).catch(allowDeleted);
    for (const [index, id] of ids.entries()) if (!nodes[index] || nodes[index].isMinimized) closed.hidden.add(id);
    for (const { isResolved, comments } of repository?.pullRequest.reviewThreads.nodes ?? [])
      if (isResolved) closed.resolved.add(Number(comments.nodes[0]?.fullDatabaseId));
  }
  return closed;
}

/** A node that is gone is null in the answer, which GitHub also reports as an error. */
function allowDeleted(error: { data?: Data; errors?: { type?: string }[] }): Data {
  if (error.data?.nodes && error.errors?.every(({ type }) => type === "NOT_FOUND")) return error.data;
  throw error;
}
