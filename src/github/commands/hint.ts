import { isOnlyOptions } from "../../engine/answers.js";
import { awaited } from "../../engine/state.js";
import { accessOf } from "../client/people.js";
import { offers } from "../render/board.js";
import { nearMissReply, plainAnswerReply } from "../render/near-miss.js";
import { postedAnnouncements } from "../thread/announcements.js";
import { postedReplies } from "../thread/comments.js";
import { viewOf } from "../thread/current-run.js";
import { effectsAbout } from "../thread/state.js";
import { ownWords } from "./act.js";
import { apply } from "./apply.js";
import { planFor } from "./carry-out.js";
import { waitingGate } from "./decide.js";
import { type CommentInput, commentOf, type DecideContext, type InputResponse } from "./input.js";
import { answersTo } from "./replies.js";
import { withoutEmailTail } from "./syntax/email-tail.js";
import { findNearMiss, type NearMiss } from "./syntax/near-miss.js";
import { mayCommand, parseComment } from "./syntax/parse-comment.js";
import { splitLeadingQuote } from "./syntax/quotes.js";

/** What a comment that is no command seems to want of the run. */
type Wish = { kind: "near-miss"; miss: NearMiss } | { kind: "options" | "reply"; text: string };

/** Answers the comments that were meant for the run but are no commands. It follows the commands, which may settle them. */
export async function applyHints(context: DecideContext): Promise<void> {
  const { store, reader } = context;
  for (const input of listRecentComments(context)) {
    const key = `hint-${input.key}`;
    const response = store.thread.handled.has(key) ? undefined : await answerNonCommand(context, input);
    if (!response) continue;
    store.note({ type: "handled", key });
    for (const answer of answersTo(store.thread, reader, input, response))
      store.enqueue(answer.key, answer.effect, answer.topic);
  }
}

/** Undefined while a comment calls for nothing. Nobody gets the same hint twice for one gate or one set of questions. */
export async function answerNonCommand(
  context: DecideContext,
  input: CommentInput,
): Promise<InputResponse | undefined> {
  const { services, store, reader } = context;
  const wish = isRecent(context)(input) ? findWish(context, input) : undefined;
  if (!wish) return undefined;
  const replied = new Set([...postedReplies(reader), ...effectsAbout(store.thread, "reply")].map((one) => one.input));
  if (replied.has(input.key)) return {};
  const isSameHint = (other: CommentInput): boolean =>
    replied.has(other.key) && other.by === input.by && nameWish(findWish(context, other)) === nameWish(wish);
  if (wish.kind !== "options" && listRecentComments(context).some(isSameHint)) return {};
  if ((await accessOf(services.api, input.by)) === "none") return {};
  if (wish.kind === "near-miss") {
    const approve = { kind: "decide", intent: { verb: "approve" }, text: "" } as const;
    const isInVain = wish.miss.meant[0] === "approve" && "refused" in planFor(context, approve, input.by);
    const gate = isInVain && store.active ? waitingGate(store.active) : undefined;
    const instead = gate && offers(viewOf(store, reader.site), gate).decisions;
    return { reaction: "confused", reply: nearMissReply(reader.site, input.by, wish.miss, instead) };
  }
  if (wish.kind === "reply") {
    const isUnderstood = !("refused" in planFor(context, { kind: "answer", text: wish.text }, input.by));
    return { reply: plainAnswerReply(reader.site, input.by, isUnderstood ? wish.text : undefined) };
  }
  const { quote } = splitLeadingQuote(input.body);
  const answer = { ...input, body: `${quote}\n/towpath answer ${wish.text}`.trimStart() };
  return apply(context, answer, [answer]);
}

function findWish({ store, reader }: DecideContext, input: CommentInput): Wish | undefined {
  const { active } = store;
  if (!active || input.edited || parseComment(input.body, false, ownWords(active.bundle))) return undefined;
  const visit = awaited(active.run.state);
  const isShown = postedAnnouncements(store.thread, reader).at(-1)?.asking === visit?.asking;
  const waitsFor = isShown ? visit?.request.kind : undefined;
  const miss = findNearMiss(input.body, reader.site.prefixed);
  if (miss) {
    // Elsewhere "/lgtm" is about the code, and may be for another bot.
    const [meant] = miss.meant;
    const fits = meant === "approve" ? waitsFor === "gate" : meant !== "run";
    if (fits) return { kind: "near-miss", miss };
  }
  if (waitsFor !== "questions" || mayCommand(input.body)) return undefined;
  const text = withoutEmailTail(splitLeadingQuote(input.body.replace(/\r\n?/g, "\n")).rest).trim();
  // It is addressed to a person.
  if (text === "" || /^@(?!towpath)/i.test(text)) return undefined;
  return { kind: isOnlyOptions(text) ? "options" : "reply", text };
}

function nameWish(wish: Wish | undefined): string | undefined {
  return wish?.kind === "near-miss" ? wish.miss.meant.join() : wish?.kind;
}

/** The people's comments since the run last turned to them, oldest first. */
function listRecentComments(context: DecideContext): CommentInput[] {
  if (!context.store.active) return [];
  return context.reader.timelines
    .flatMap(({ items, number }) =>
      items.flatMap((item) => (item.event === "commented" && commentOf(item, number)) || []),
    )
    .filter(isRecent(context))
    .sort((a, b) => a.id - b.id);
}

function isRecent({ store, reader }: DecideContext): (input: CommentInput) => boolean {
  const announced = postedAnnouncements(store.thread, reader).at(-1)?.moment.commentId;
  const began = Date.parse(store.run?.state.start.at ?? "");
  return ({ id, at }) => (announced === undefined ? Date.parse(at) + 1000 > began : id > announced);
}
