import { findCrossed, findFormerDiff, isBefore, type Moment, type Posted } from "../../engine/gates/binding.js";
import type { Visit } from "../../engine/state.js";
import { postedAnnouncements } from "../thread/announcements.js";
import { ownComments, readCommentBody } from "../thread/comments.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Announcement } from "../thread/events.js";
import { isAnnouncementKey } from "../thread/markers.js";
import type { Decider } from "./input.js";
import { listGateSteps, readStepId } from "./named-gates.js";
import { findQuoted, readQuotedText } from "./syntax/quotes.js";

/** An earlier gate, version of a gate or set of questions that a command may have been meant for. */
export interface OtherAnnouncement {
  stepId: string;
  commit?: string;
  /** The command quotes it, or came right after the comment that followed it. */
  because: "quoted" | "crossed";
  /** Its step is not known then, so `stepId` is that of the waiting one. */
  ofEarlierRun?: boolean;
}

export function momentOf({ input }: Pick<Decider, "input">): Moment {
  const isInConversation = input.kind === "click" || (input.kind === "comment" && !input.review);
  return { at: input.at, commentId: isInConversation ? input.id : undefined };
}

/** The announcements of gates, or those of questions, that the sender could have seen. */
export function listSeenAnnouncements(
  decider: Decider,
  { bundle, run }: CurrentRun,
  kind: "gate" | "questions",
): (Announcement & Posted)[] {
  const gates = new Set(listGateSteps(bundle).map(({ id }) => id));
  const findKind = (announcement: Announcement): string =>
    run.state.visits.get(announcement.path)?.request?.kind ??
    (gates.has(readStepId(announcement)) ? "gate" : "questions");
  return postedAnnouncements(decider.store.thread, decider.reader).filter(
    (announcement) => findKind(announcement) === kind && isBefore(announcement.moment, momentOf(decider)),
  );
}

/** The journal keeps only the current run's announcements, so these are read from the conversation. */
function listEarlierRunsComments({ reader }: Decider, { onGitHub }: CurrentRun): { body: string; commit?: string }[] {
  return ownComments(reader)
    .filter(({ key }) => isAnnouncementKey(key) && !onGitHub.announcements.some((own) => own.key === key))
    .map(({ key }) => readCommentBody(reader, key))
    .map((body) => ({ body, commit: /^At commit .*?\/commit\/([0-9a-f]{40})/m.exec(body)?.[1] }));
}

/** `quotesAreText` is for a command whose text may well quote a document, as a request for changes does. */
export function findOtherAnnouncement(
  decider: Decider,
  current: CurrentRun,
  waiting: Visit & { asking: number },
  quotesAreText = false,
): OtherAnnouncement | undefined {
  const { input, reader } = decider;
  // A button belongs to one gate, and a deferred request was sent while none waited.
  if (input.kind === "click" || input.kind === "deferred") return undefined;
  const seen = listSeenAnnouncements(decider, current, waiting.request?.kind === "gate" ? "gate" : "questions");
  const quote = input.kind === "comment" ? readQuotedText(input.body, !quotesAreText) : "";
  const bodies = quote ? seen.map((posted) => ({ ...posted, body: readCommentBody(reader, posted.key) })) : [];
  const earlier = quote ? listEarlierRunsComments(decider, current) : [];
  const source = findQuoted(quote, [...earlier, ...bodies]);
  if (source && earlier.includes(source))
    return { stepId: waiting.stepId, commit: source.commit, because: "quoted", ofEarlierRun: true };
  const quoted = bodies.find((own) => own === source);
  if (quoted && (quoted.asking !== waiting.asking || quoted.commit !== seen.at(-1)?.commit))
    return { stepId: readStepId(quoted), commit: quoted.commit, because: "quoted" };
  const { responses, votes } = current.onGitHub;
  const sent = { ...momentOf(decider), by: input.by };
  const crossed =
    findCrossed(seen, waiting.asking, sent, { responses, voters: votes }) ??
    (input.kind === "review" ? findFormerDiff(seen, sent) : undefined);
  if (!crossed) return undefined;
  // Only the new comment could have given its own marker or title to a quote.
  const quotesOnlyWaiting = quoted && findQuoted(quote, bodies.toReversed())?.asking === waiting.asking;
  return quotesOnlyWaiting ? undefined : { stepId: readStepId(crossed), commit: crossed.commit, because: "crossed" };
}
