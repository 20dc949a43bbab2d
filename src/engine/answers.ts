import type { Problem } from "../problem.js";
import type { Question } from "./events.js";

export type Answers = { answers: Record<number, string> } | { problem: Problem };

const RECOMMENDED = /^(?:all |the |use )*recommend(?:ed|ations?)[.!]?$/i;
/** `1b`, `1 b`, `2: text`, `2. text`, `2) text`, `Q2 - text`, at the start of a line or after a space. */
const NUMBERED =
  /(?<=^|[\s,;])q?(\d{1,2})(?:[ \t]*([:)=：、．]|\.(?!\d)|-(?=\s))|(?=[a-h](?![\p{L}\d]))|(?=[ \t]))/gimu;
const LETTERS = /^\(?[a-h]\)?(?:\s*(?:[,+&]|and)\s*[a-h])*$/i;
/** Longer than any list of option letters. */
const MAX_LETTERS = 80;

export function optionLetter(index: number): string {
  return String.fromCharCode(97 + index);
}

/**
 * Reads `1b 2: free text`, the same over several lines, or `recommended`. With one question open the number may be
 * left out. `answered` are the indexes that already have an answer, which `recommended` leaves alone.
 */
export function parseAnswers(text: string, questions: readonly Question[], answered: Iterable<number> = []): Answers {
  const typed = text.replace(/[０-９ａ-ｈ]/g, (wide) => wide.normalize("NFKC")).trim();
  const done = new Set(answered);
  const open = [...questions.keys()].filter((index) => !done.has(index));
  const parts = RECOMMENDED.test(typed) ? recommended(questions, open) : split(typed, questions.length, open);
  if (!Array.isArray(parts)) return { problem: parts };
  const answers: Record<number, string> = {};
  for (const [index, given] of parts) {
    const answer = meaning(given, questions[index], index + 1);
    if (typeof answer !== "string") return { problem: answer };
    answers[index] = answer;
  }
  return { answers };
}

function unclear(message: string): Problem {
  return { code: "answer.unclear", message, next: "Give each answer after its number, like `1b 2: your own words`." };
}

function recommended(questions: readonly Question[], open: number[]): [number, string][] | Problem {
  const known = open.filter((index) => questions[index]?.recommended !== undefined);
  return known.length > 0
    ? known.map((index) => [index, "recommended"])
    : unclear("No open question has a recommendation.");
}

function split(text: string, count: number, open: number[]): [number, string][] | Problem {
  const marks: { index: number; start: number; end: number }[] = [];
  for (const match of text.matchAll(NUMBERED)) {
    const index = Number(match[1]) - 1;
    const last = marks.at(-1);
    const before = text.slice(last?.end ?? 0, match.index);
    const end = match.index + match[0].length;
    const startsLine = /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, match.index - 20), match.index));
    const afterLetter = last !== undefined && before.length <= MAX_LETTERS && LETTERS.test(tidy(before));
    // A number inside free text is a new answer only when it is plainly one: the next question's, with a colon or a letter.
    const plain = /[:：]/.test(match[2] ?? "") || /^[a-h](?=$|[\s,;.])/i.test(text.slice(end, end + 2));
    const inText =
      last !== undefined && plain && !/\d/.test(text[end] ?? "") && index === last.index + 1 && index < count;
    // A list inside one answer numbers its lines from 1 again.
    const fresh = !marks.some((mark) => mark.index === index);
    const punctuated =
      match[2] !== undefined ||
      plain ||
      LETTERS.test(
        text
          .slice(end, end + MAX_LETTERS)
          .trimStart()
          .split(/\s/)[0] ?? "",
      );
    const counts = last
      ? afterLetter || inText || (startsLine && punctuated)
      : match.index === 0 && (punctuated || open.length > 1);
    if (counts && !fresh)
      return unclear(`Question ${index + 1} is answered twice, or an answer holds a numbered list.`);
    if (counts) marks.push({ index, start: match.index, end });
  }
  if (marks.length > 0) return marks.map(({ index, end }, at) => [index, text.slice(end, marks[at + 1]?.start)]);
  if (text === "") return unclear("The command holds no answer.");
  return open.length === 1 ? [[open[0] as number, text]] : unclear("It is not clear which question this answers.");
}

function tidy(text: string): string {
  return text.replace(/^\s+/, "").replace(/(?<![\s,;.])[\s,;.]+$/, "");
}

function meaning(given: string, question: Question | undefined, number: number): string | Problem {
  if (!question) return unclear(`There is no question ${number}.`);
  const short = tidy(given);
  if (short === "") return unclear(`The answer to question ${number} is empty.`);
  if (RECOMMENDED.test(short)) {
    return question.options[question.recommended ?? -1] ?? unclear(`Question ${number} has no recommendation.`);
  }
  if (question.options.length === 0) return given.trim();
  const option = (letter: string): string | undefined => question.options[letter.toLowerCase().charCodeAt(0) - 97];
  if (LETTERS.test(short)) {
    const chosen = (short.replace(/and/gi, "").match(/[a-h]/gi) ?? []).map(option);
    return chosen.includes(undefined) ? unclear(`Question ${number} has no option "${short}".`) : chosen.join("; ");
  }
  // In `1b, but only on mobile` the letter is an option. In `1: a dark theme` it is a word.
  const [, letter = "", remark = ""] = /^\s*([a-h])(?:[,:;)]|\.\s| - |(?<!a)\s)\s*(.+)$/is.exec(given) ?? [];
  const chosen = letter && option(letter);
  return chosen ? `${chosen} (${remark.trim()})` : given.trim();
}
