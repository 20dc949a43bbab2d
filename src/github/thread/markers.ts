import type { Topic } from "./events.js";

/** A reply to one input. The App posts these with no journal, so their markers must say what they are. */
export type ReplyTopic = Extract<Topic, { kind: "reply" | "denial" }>;

/** Starts each of the bot's comments, which makes posting safe to repeat. */
export function marker(key: string): string {
  return `<!-- towpath:${key} -->`;
}

/** A run has a status comment on its issue and one on its pull request. */
export function statusKey(runId: string, on: number): string {
  return `status-${runId}-${on}`;
}

/** The comments in which a run asks for decisions and answers, numbered from 0. */
export function announcementKey(runId: string, index: number): string {
  return `ask-${runId}-${index}`;
}

export function isAnnouncementKey(key: string): boolean {
  return key.startsWith("ask-");
}

/** A marker counts only at the very start of a comment. */
export function keyInMarker(body: string): string | undefined {
  return /^<!-- towpath:(\S+) -->/.exec(body)?.[1];
}

export function replyKey(topic: ReplyTopic): string {
  return topic.kind === "reply" ? `reply-${topic.input}` : `denied-${topic.day}/${topic.by}/${topic.input}`;
}

/** The key of the answer to an `/ask`. */
export function answerKey(input: string): string {
  return `answer-${input}`;
}

export function parseReplyKey(key: string): ReplyTopic | undefined {
  const [, answered] = /^reply-(.+)$/.exec(key) ?? [];
  if (answered) return { kind: "reply", input: answered };
  const [, day, by, input] = /^denied-([^/]+)\/([^/]+)\/(.+)$/.exec(key) ?? [];
  return day && by && input ? { kind: "denial", day, by, input } : undefined;
}
