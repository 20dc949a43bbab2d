import type { ThreadReply } from "../thread/events.js";
import { block, paragraphs } from "./inert.js";
import { plural, type Site } from "./view.js";

/** The text of the review that holds several replies. It takes in those whose threads were deleted. */
export function repliesReviewBody(count: number, unplaced: readonly ThreadReply[]): string {
  return paragraphs(
    count > 0 && `Replies to ${plural(count, "comment")}.`,
    ...unplaced.map(({ body }) => `**On a comment that was deleted:**\n\n${body}`),
  );
}

/** For replies that GitHub would not take in their threads. */
export function repliesComment(site: Site, on: number, replies: readonly ThreadReply[], error: Error): string {
  return paragraphs(
    ...replies.map(({ thread, body }) => `**On [this comment](${threadUrl(site, on, thread)}):**\n\n${body}`),
    block(`This is posted here because GitHub refused it in the review thread: ${error.message}`),
  );
}

export function threadUrl({ url }: Site, pull: number, thread: number): string {
  return `${url}/pull/${pull}#discussion_r${thread}`;
}
