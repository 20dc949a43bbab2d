import type { DiffPlace } from "../../steps/agent/discussion.js";
import type { InlineItem } from "../thread/inline-comments.js";
import type { Timeline, TimelineItem } from "../thread/timeline.js";

/** A comment, a review's own text or a description, as GitHub has it, whoever wrote it. */
export interface Post {
  /** For a comment or a review, the key that it has as an input. */
  key: string;
  /** The key of the review that an inline comment is part of. For any other post, its own. */
  source: string;
  nodeId: string;
  by: string;
  isBot: boolean;
  /** Towpath's reply in a review thread. */
  isOwn?: boolean;
  at: string;
  /** The issue or pull request. */
  on: number;
  body: string;
  /** Its page, and its path in the API below the repository. */
  url: string;
  path: string;
  place?: DiffPlace;
}

const CONTEXT_LINES = 3;
const MAX_HUNK_LINES = 40;
const MAX_LINE_CHARACTERS = 300;

export function toPost(item: TimelineItem, on: number, key: string, path: string): Post {
  return {
    key,
    source: key,
    nodeId: item.node_id ?? "",
    by: item.user?.login ?? "ghost",
    isBot: item.user?.type === "Bot",
    at: item.submitted_at ?? item.created_at ?? "",
    on,
    body: item.body ?? "",
    url: item.html_url ?? "",
    path,
  };
}

/** The comments and the reviews' own texts. */
export function listPosts({ items, number }: Timeline): Post[] {
  return items.flatMap((item) => {
    const { event, id, state } = item;
    if (event === "commented") return toPost(item, number, `commented-${id}`, `issues/comments/${id}`);
    if (event !== "reviewed" || state?.toLowerCase() === "pending") return [];
    return toPost(item, number, `reviewed-${id}`, `pulls/${number}/reviews/${id}`);
  });
}

export function listInlinePosts({ inlineComments, number }: Timeline): Post[] {
  return inlineComments.map((item) => toInlinePost(item, number));
}

export function toInlinePost(item: InlineItem, pull: number): Post {
  const post = toPost(item, pull, `inline-${item.id}`, `pulls/comments/${item.id}`);
  return { ...post, source: `reviewed-${item.pull_request_review_id}`, place: findPlace(item) };
}

function findPlace(item: InlineItem): DiffPlace {
  const place = { thread: item.in_reply_to_id ?? item.id, path: item.path };
  const last = item.line ?? item.original_line;
  if (item.subject_type === "file" || !last) return { ...place, hunk: "" };
  const first = (item.line ? item.start_line : item.original_start_line) ?? last;
  const isOnBase = item.side === "LEFT";
  return {
    ...place,
    lines: first === last ? `${last}` : `${first}-${last}`,
    isOnBase,
    isOutdated: !item.line,
    hunk: trimHunk(item.diff_hunk ?? "", Math.abs(last - first) + 1 + CONTEXT_LINES, isOnBase ? "+" : "-"),
  };
}

/** A hunk ends at the line that was commented on, and in a new file begins at its top. Lines of the other side do not count. */
function trimHunk(hunk: string, count: number, otherSide: string): string {
  const lines = hunk.split(/\r?\n/).slice(1).slice(-MAX_HUNK_LINES);
  const counted = lines.flatMap((line, index) => (line.startsWith(otherSide) ? [] : index));
  const kept = counted.length > count ? lines.slice(counted.at(-count)) : lines;
  return kept.map((line) => line.slice(0, MAX_LINE_CHARACTERS)).join("\n");
}

/** The requests for changes that someone has dismissed. A dismissed approval's words still stand. */
export function listWithdrawnReviews({ items }: Timeline): string[] {
  return items.flatMap(({ dismissed_review: review }) =>
    review?.state?.toLowerCase() === "changes_requested" ? `reviewed-${review.review_id}` : [],
  );
}
