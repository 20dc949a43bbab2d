import type { Message } from "../../steps/agent/discussion.js";
import { withoutMailThread } from "../commands/syntax/email-tail.js";
import { splitLeadingQuote } from "../commands/syntax/quotes.js";
import { visibleText } from "../commands/syntax/visible-text.js";

const COMMAND = /^[/／](?:towpath(?:\s+\/?|$))?([\p{L}-]*)[.!。,:]*(?:\s+|$)/iu;
/** What a command takes besides words: `key=value`, a flag, a commit, numbers. */
const ARGUMENT = /(?<=^|\s)(?:[\w-]+=(?:"[^"]*"|\S*)|(?:--|—|–)[a-z]+|`?[0-9a-f]{7,40}`?)(?=[\s.,:]|$)/gi;
/** Their words are for the agent that they are sent to, which has the question beside them. */
const PRIVATE_COMMANDS = ["answer", "ask"];

export type PostText = Pick<Message, "text" | "words" | "quotes">;

/** What a reader saw of a writer's post, with its pictures' alt text. */
export function readVisibleText(body: string): string {
  return visibleText(withoutMailThread(body.replace(/\r\n?/g, "\n")), { altText: true });
}

/**
 * Undefined for a text that says nothing: an empty one, or a command alone. `names` are the words that the run's
 * commands take as arguments, such as its gates' names.
 */
export function readPostText(text: string, names: readonly string[] = []): PostText | undefined {
  const { quote, rest } = splitLeadingQuote(text);
  const quotes = quote !== "" || undefined;
  const [typed, command] = COMMAND.exec(rest) ?? [];
  if (typed === undefined) return text === "" ? undefined : { text, words: rest, quotes };
  const words = rest.slice(typed.length);
  if (PRIVATE_COMMANDS.includes(command?.toLowerCase() ?? "") || !hasOwnWords(words, names)) return undefined;
  return { text, words, quotes };
}

/** In a review thread the answer to `/ask` is heard, so its question must be too. */
export function readThreadQuestion(text: string): (PostText & Pick<Message, "status">) | undefined {
  const [typed, command] = COMMAND.exec(text) ?? [];
  if (typed === undefined || command?.toLowerCase() !== "ask") return undefined;
  return { text, words: text.slice(typed.length), status: "dealt with" };
}

function hasOwnWords(words: string, names: readonly string[]): boolean {
  const known = new Set(splitWords(["the", "gate", "at", ...names].join(" ")));
  return splitWords(words.replace(ARGUMENT, "")).some((word) => !known.has(word));
}

function splitWords(text: string): string[] {
  return text.toLowerCase().match(/\p{L}+/gu) ?? [];
}
