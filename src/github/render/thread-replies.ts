import type { ThreadAnswer } from "../../engine/events.js";
import type { ThreadReply } from "../thread/events.js";
import { block, codeList, paragraphs, quoted } from "./inert.js";
import { commitLink, plural, type Site } from "./view.js";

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

/** The files that one visit changed for good. */
export interface Changes {
  commit: string;
  files: readonly string[];
}

const MAX_NAMED_FILES = 3;

/** What the commits show, then the agent's words. `later` is what was changed after the visit that answered. */
export function answerReply(
  site: Site,
  answer: ThreadAnswer,
  own: Changes | undefined,
  later: readonly (Changes | undefined)[],
): string {
  const { path, text, changed } = answer;
  const findChange = (all: readonly (Changes | undefined)[]): string | undefined => {
    const commit = all.findLast((changes) => changes?.files.includes(path))?.commit;
    return commit && commitLink(site, commit);
  };
  if (!text || changed === undefined) {
    const commit = findChange([own, ...later]);
    const fact = commit ? `This file was changed in ${commit}.` : "This file was not changed.";
    return text ? paragraphs(fact, quoted(text)) : `The agent gave no answer to this comment. ${fact}`;
  }
  const [here, since] = [findChange([own]), findChange(later)];
  const lead = changed ? describeClaim(site, here, own) : "**Not changed.**";
  return paragraphs(
    since && !(changed && here) ? `${lead} A later step changed this file in ${since}.` : lead,
    quoted(text),
  );
}

/** A reply stands below every comment of its thread, and would be taken for an answer to the last. */
export function withLateComment(reply: string, url: string): string {
  return paragraphs(reply, `This does not answer [a later comment](${url}), which came after the agent had begun.`);
}

function describeClaim(site: Site, here: string | undefined, own: Changes | undefined): string {
  if (here) return `**Changed** in ${here}.`;
  if (!own) return "⚠️ **Not changed.** The agent says that it was, but the branch has no such change.";
  return `**This file was not changed.** ${commitLink(site, own.commit)} changed ${codeList(own.files, MAX_NAMED_FILES)}.`;
}
