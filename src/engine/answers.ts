import type { Problem } from "../problem.js";
import { type NumberedAnswer, splitAnswers, unclearAnswer } from "./answer-numbers.js";
import type { Question } from "./events.js";

export type Answers = { answers: Record<number, string> } | { problem: Problem };

const ADVICE = "(?:(?:all|the|use|your|as|go with|take) ){0,4}recommend(?:ed|ations?)";
const RECOMMENDED = new RegExp(`^${ADVICE}(?: for all)?[.!]?$`, "i");
/** As in `1b, the rest recommended`. */
const REST = "(?:for )?(?:the )?(?:rest|others|otherwise|everything else)";
const REST_RECOMMENDED = new RegExp(`(?:\\band )?(?:\\b${REST}[:,]? ${ADVICE}|\\b${ADVICE} ${REST})[.!]?$`, "i");
const LETTERS = /^[a-h](?: ?(?:[,+&]|,? and) ?[a-h])*$/i;
const YES_OR_NO = /^(?:y|n|yes|no|yep|yeah|nope|sure|ok|okay|ja|nein|oui|non|s[ií]|да|нет|是|否|はい|いいえ)$/iu;
/** In `1: b, but only on phones` the letter is an option. In `1: a dark theme` and `1: C is fine` it may be a word. */
const OPTION_AND_REMARK =
  /^(?:option )?\(?([a-h])(?:[,:;)]|\.\s|\n| [-–—] | (?=\(|(?:but|because|since|please|only|unless|except)\b))\s*(.+)$/is;
const LETTER_AND_REMARK = /^([a-h])[\s,:;).–—-]*(.+)$/is;

export function optionLetter(index: number): string {
  return String.fromCharCode(97 + index);
}

/**
 * Reads `1b 2: free text`, the same over several lines, or `recommended`. With one question open the number may be
 * left out. `answered` are the indexes that already have an answer, which `recommended` leaves alone.
 */
export function parseAnswers(text: string, questions: readonly Question[], answered: Iterable<number> = []): Answers {
  const typed = normalize(text);
  if (typed === "") return { problem: unclearAnswer("The command holds no answer.") };
  const done = new Set(answered);
  const open = [...questions.keys()].filter((index) => !done.has(index));
  const own = RECOMMENDED.test(typed) ? "" : typed.replace(REST_RECOMMENDED, "");
  const parts = split(own, questions, open);
  if (!Array.isArray(parts)) return { problem: parts };
  if (own !== typed) {
    const isLeft = (index: number): boolean => !parts.some((part) => part.index === index);
    const advised = open.filter((index) => isLeft(index) && questions[index]?.recommended !== undefined);
    parts.push(...advised.map((index) => ({ index, text: "recommended" })));
  }
  if (parts.length === 0) return { problem: unclearAnswer("No open question has a recommendation.") };
  const answers: Record<number, string> = {};
  for (const part of parts) {
    const answer = readAnswer(part, questions[part.index]);
    if (typeof answer !== "string") return { problem: answer };
    answers[part.index] = answer;
  }
  return { answers };
}

/** Whether a text is nothing but numbers with option letters, which can have no other meaning than an answer. */
export function isOnlyOptions(text: string): boolean {
  const typed = normalize(text);
  return /^(?:\d\d?[:.)]? ?[a-h][\s,;.]*)+$/i.test(typed) || RECOMMENDED.test(typed);
}

/** One question's answer as the agent gets it: an option's text in place of its letter. */
export function readAnswer(
  { index, text, startsWithOption }: NumberedAnswer,
  question: Question | undefined,
): string | Problem {
  const number = index + 1;
  if (!question) return unclearAnswer(`There is no question ${number}.`);
  const { options } = question;
  const short = shorten(text);
  if (short === "") return unclearAnswer(`The answer to question ${number} is empty.`);
  if (RECOMMENDED.test(short))
    return options[question.recommended ?? -1] ?? unclearAnswer(`Question ${number} has no recommendation.`);
  const named = findOption(question, short);
  if (named !== undefined) return named;
  const words = text.trim().replace(/[,;，；]$/, "");
  if (options.length === 0 && !startsWithOption) return words;

  const option = (letter: string): string | undefined => options[letter.toLowerCase().charCodeAt(0) - 97];
  const missing = (letters: string): Problem => unclearAnswer(`Question ${number} has no option "${letters}".`);
  if (LETTERS.test(short)) {
    const chosen = (short.replace(/and/gi, "").match(/[a-h]/gi) ?? []).map(option);
    return chosen.includes(undefined) ? missing(short) : chosen.join("; ");
  }
  if (/^[1-9]$/.test(short) && Number(short) <= options.length) {
    const letter = optionLetter(Number(short) - 1);
    return unclearAnswer(
      `For question ${number}, "${short}" may be option ${letter}, or the number itself.`,
      `Answer \`${number}${letter}\`, or add a word to the number.`,
    );
  }
  const [, letter, remark = ""] = (startsWithOption ? LETTER_AND_REMARK : OPTION_AND_REMARK).exec(words) ?? [];
  const chosen = letter && option(letter);
  if (chosen) return `${chosen} (${remark.replace(/^\((.*)\)$/s, "$1")})`;
  if (letter && startsWithOption) return missing(letter);
  // The agent never saw the letters, so one that may be an option is spelled out, and the words stay as they are.
  const [, possible = ""] = /^([b-h]|a(?= is\b))\s/i.exec(words) ?? [];
  return possible && option(possible) ? `${words} (option ${possible} is: ${option(possible)})` : words;
}

function split(text: string, questions: readonly Question[], open: readonly number[]): NumberedAnswer[] | Problem {
  if (text === "") return [];
  const [only = 0] = open;
  if (open.length === 1 && findOption(questions[only], shorten(text)) !== undefined) return [{ index: only, text }];
  const isEvident = (words: string, index: number): boolean => {
    const short = shorten(words);
    const question = questions[index];
    if (YES_OR_NO.test(short) || RECOMMENDED.test(short)) return true;
    return findOption(question, short) !== undefined || (question?.options.length !== 0 && LETTERS.test(short));
  };
  return splitAnswers(text, { count: questions.length, open, isEvident });
}

function findOption(question: Question | undefined, short: string): string | undefined {
  return question?.options.find((option) => shorten(option).toLowerCase() === short.toLowerCase());
}

function normalize(text: string): string {
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/[０-９ａ-ｈＡ-Ｈ\p{Zs}]/gu, (wide) => wide.normalize("NFKC"))
    .trim()
    .replace(/^`([^`]+)`$/, "$1");
}

/** Without what people put around a short answer. */
function shorten(text: string): string {
  return text
    .replace(/(?<![\s,;.!，；。])[\s,;.!，；。]+$/u, "")
    .trimStart()
    .replace(/ and$/i, "")
    .replace(/^["“`*]{1,2}([^"“”`*]+)["”`*]{1,2}$/, "$1")
    .replace(/^(?:option )?\(?([a-h])(?:\)|\*\*)?$/i, "$1");
}
