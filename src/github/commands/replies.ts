import type { Problem } from "../../problem.js";
import { heldReply, refusalReply } from "../render/replies.js";
import type { Site } from "../render/view.js";
import type { AppIdentity } from "../services.js";
import { postedReplies } from "../thread/comments.js";
import type { Effect, QueuedEffect, Reaction, ReactionEffect } from "../thread/events.js";
import { type ReplyTopic, replyKey } from "../thread/markers.js";
import type { ThreadReader } from "../thread/reader.js";
import type { Thread } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { type Input, type InputResponse, isComment, NO_ACCESS, type Unrecorded } from "./input.js";

/** Replies to people without write access, each day: for one person, and for a whole thread. */
const DENIALS_A_DAY = { person: 2, thread: 6 };

/** A writer could edit a reply's marker in, so it counts only for inputs that a writer could delete or dismiss anyway. */
const ANSWERABLE: readonly Input["kind"][] = ["comment", "review", "labeled"];

/** Tells the inputs that the App has answered by itself, which leaves no trace in the journal. */
export function answeredByApp(app: AppIdentity | undefined, reader: ThreadReader): (input: Input) => boolean {
  const answered = new Set(app ? postedReplies(reader).map(({ input }) => input) : []);
  return ({ kind, key }) => ANSWERABLE.includes(kind) && answered.has(key);
}

/** The reaction and the reply that tell a person how their input was taken. */
export function answersTo(
  thread: Thread,
  reader: ThreadReader,
  input: Input | Unrecorded,
  response: InputResponse,
): QueuedEffect[] {
  const effects: QueuedEffect[] = [];
  const refused = "refused" in response;
  const content = refused ? (response === NO_ACCESS ? "-1" : "confused") : response.reaction;
  const reaction = content && reactionTo(input, content);
  if (reaction) effects.push({ key: `react-${input.key}`, effect: reaction });
  const body = refused ? refusalReply(input.by, response.refused) : response.reply;
  const topic: ReplyTopic | undefined =
    response === NO_ACCESS ? denialFor(thread, reader, input) : { kind: "reply", input: input.key };
  if (body && topic) effects.push({ key: replyKey(topic), effect: replyTo(input, body), topic });
  return effects;
}

/** Undefined for a label or a review's own text, which take none. */
export function reactionTo(input: Input | Unrecorded, content: Reaction): ReactionEffect | undefined {
  if (input.kind === "comment" && input.review?.thread !== undefined)
    return { kind: "reaction", comment: input.id, content, inline: true };
  return isComment(input) ? { kind: "reaction", comment: input.id, content } : undefined;
}

function replyTo(input: Input | Unrecorded, body: string): Effect {
  return replyAt({ on: input.on, thread: input.kind === "comment" ? input.review?.thread : undefined }, body);
}

/** What was said in a review thread is answered there. */
export function replyAt({ on, thread }: { on: number; thread?: number }, body: string): Effect {
  if (thread === undefined) return { kind: "comment", on, body };
  return { kind: "thread-replies", on, replies: [{ thread, body }] };
}

/** Undefined once the day's few replies are used up. */
function denialFor(thread: Thread, reader: ThreadReader, { at, by, key }: Input | Unrecorded): ReplyTopic | undefined {
  const day = at.slice(0, 10);
  const deniedTo = new Map<string, string>();
  for (const topic of [...thread.topics.values(), ...postedReplies(reader)]) {
    if (topic.kind === "denial" && topic.day === day) deniedTo.set(topic.input, topic.by);
  }
  const theirs = [...deniedTo.values()].filter((login) => login === by);
  if (deniedTo.size >= DENIALS_A_DAY.thread || theirs.length >= DENIALS_A_DAY.person) return undefined;
  return { kind: "denial", input: key, day, by };
}

/** The input stays unhandled, so the next job takes it up. People are told once. */
export function enqueueHeldReply(store: ThreadStore, site: Site, input: Input, problem: Problem): void {
  const effect = replyTo(input, heldReply(site, input.by, problem));
  store.enqueue(heldKey(input, problem), effect, { kind: "held", input: input.key });
}

export function wasHeldFor({ delivered }: Thread, input: Input, problem: Problem): boolean {
  return delivered.has(heldKey(input, problem));
}

function heldKey({ key }: Input, { code }: Problem): string {
  return `held-${key}-${code}`;
}

export function respond(store: ThreadStore, reader: ThreadReader, input: Input, response: InputResponse): void {
  store.note({ type: "handled", key: input.key });
  for (const { key, effect, topic } of answersTo(store.thread, reader, input, response))
    store.enqueue(key, effect, topic);
}
