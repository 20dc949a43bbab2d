import type { Work } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import { isAside, type RunState } from "../../engine/state.js";
import type { AgentStep } from "../../workflow/model.js";
import { findLastWork, listFeedback } from "../history.js";
import type { StepHost } from "../host.js";
import { type Discussion, describeDiscussion, fingerprint, type Message } from "./discussion.js";
import { allowedPaths } from "./open-threads.js";

/** Shorter words may be in a prompt by chance. */
const MIN_REPEATED_CHARACTERS = 20;

/** The discussion as one visit is to hear it. */
export interface StepDiscussion {
  /** The prompt's sections, without what the `rest` of the prompt says already. */
  describe(rest: string): string[];
  /** For the journal: the messages that this step has not had before. */
  listNew(isCompleted: boolean): Pick<Work, "heard" | "seen">;
  /** Holds the attachments. */
  folder?: string;
}

export async function readStepDiscussion(
  step: AgentStep,
  context: VisitContext,
  host: StepHost,
): Promise<StepDiscussion> {
  // Settling a merge's conflicts is not the moment to act on comments.
  if (isAside(context.visit)) return { describe: () => [], listNew: () => ({}) };
  const { state } = context.run;
  const discussion = (await host.readDiscussion?.()) ?? readRemarks(state);
  const own = new Set(listFeedback(context).map(({ source }) => source));
  const isOwnRequest = ({ source }: Message): boolean => source !== undefined && own.has(source);
  const last = findLastWork(context, step.id);
  const [heardBefore, seenBefore] = [new Set(last?.heard), new Set(last?.seen)];
  const isNew = (message: Message): boolean => ![heardBefore, seenBefore].some((had) => had.has(fingerprint(message)));
  const current = discussion.messages.filter((message) => isOwnRequest(message) || !isForAnother(state, message));
  const messages = current
    .filter((message) => message.quotes || message.place || !isOwnRequest(message))
    .map((message): Message => {
      const isNews = last !== undefined && !message.isOwn && isNew(message);
      const status = message.status ?? findStatus(context, message, discussion.messages);
      return { ...message, status: status ?? (isNews ? "new" : undefined) };
    });
  const mayChange = allowedPaths(step, context);
  return {
    describe(rest) {
      const unsaid = messages.filter((message) => !isRepeated(message, messages, rest));
      return describeDiscussion({ ...discussion, messages: unsaid }, { answers: !step.readOnly });
    },
    listNew(isCompleted) {
      const canAct = ({ place }: Message): boolean =>
        isCompleted && !step.readOnly && (!place || mayChange(place.path));
      const heard = current.filter((one) => canAct(one) && !heardBefore.has(fingerprint(one))).map(fingerprint);
      const seen = current.filter((one) => !canAct(one) && isNew(one)).map(fingerprint);
      return { ...(heard.length > 0 && { heard }), ...(seen.length > 0 && { seen }) };
    },
    folder: discussion.folder,
  };
}

/** A review thread in which people went on talking is shown whole, since a reply makes no sense without what it answers. */
function isRepeated({ words, quotes, place, isOwn }: Message, all: readonly Message[], rest: string): boolean {
  if (quotes) return false;
  if (!place) return words.length >= MIN_REPEATED_CHARACTERS && rest.includes(words);
  if (isOwn || !rest.includes(`comment thread="${place.thread}"`)) return false;
  return all.filter((other) => other.place?.thread === place.thread && !other.isOwn).length === 1;
}

/** Where there are no comments, the discussion is what people said with their commands. */
function readRemarks({ remarks }: RunState): Discussion {
  const messages = remarks.map(({ command, by, text, at, after }) => {
    return { id: `remark-${after}`, by, at, text: `/${command} ${text}`, words: text };
  });
  return { messages, issues: [], attachments: [], leftOut: 0 };
}

/** A request for changes that still waits for another step, or that a reset has taken back. */
function isForAnother({ requests, feedback }: RunState, { source = "" }: Message): boolean {
  const entry = requests.get(source);
  if (!entry) return false;
  const isWaiting = !entry.request.doneBy && feedback.get(entry.path)?.includes(entry.request);
  return Boolean(entry.isReset || isWaiting);
}

function findStatus(context: VisitContext, message: Message, all: readonly Message[]): Message["status"] {
  const { place, source = "" } = message;
  if (message.isOwn) return undefined;
  if (place?.isResolved) return "resolved";
  if (place) return isDealtWith(context, message, place.path) ? "dealt with" : undefined;
  if (!context.run.state.requests.get(source)?.request.doneBy) return undefined;
  // A review's own words may be about any of its inline comments, which can be for different steps.
  const parts = all.filter((other) => other.source === source && other.place);
  return parts.every((part) => findStatus(context, part, all)) ? "dealt with" : undefined;
}

/**
 * Steps that come before a file's first author cannot deal with a comment on it. Later ones can if they may change the
 * file, but for an author it stays open until an author has had it. A file that no step wrote is left to the last that
 * wrote any.
 */
function isDealtWith({ run, visit }: VisitContext, message: Message, path: string): boolean {
  const writers = [...run.state.lastWork.values()].filter(({ changed }) => changed.length > 0);
  const authors = writers.filter(({ changed }) => changed.includes(path));
  const fromFirstAuthor = writers.slice(writers.findIndex(({ changed }) => changed.includes(path)));
  const able = authors.some(({ key }) => key === visit.key) ? authors : fromFirstAuthor;
  return able.some(({ heard }) => heard?.includes(fingerprint(message)));
}
