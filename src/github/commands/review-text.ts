import { describeMessage } from "../../steps/agent/discussion.js";
import { readVisibleText } from "../discussion/post-text.js";
import { listInlinePosts, type Post } from "../discussion/posts.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ReviewInput } from "./input.js";

export function listInlineComments(reader: ThreadReader, review: ReviewInput): Post[] {
  return listInlinePosts(reader.timeline(review.on)).filter(({ source }) => source === review.key);
}

/** What an agent reads of a review: its visible text, then each inline comment with its lines and their hunk. */
export function joinReviewText(body: string, comments: readonly Post[]): string {
  const inline = comments.map(({ by, body: text, place }) =>
    describeMessage({ by, text: readVisibleText(text), place }, { isOpen: true }),
  );
  return [readVisibleText(body), ...inline].filter(Boolean).join("\n\n");
}
