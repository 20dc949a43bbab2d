import type { Problem } from "../problem.js";

/** What is known of the questions that a text answers. Indexes count from 0. */
export interface Numbering {
  count: number;
  open: readonly number[];
  /** Whether these few words can only be a whole answer to that question, as an option's letter or "yes" can. */
  isEvident(words: string, index: number): boolean;
}

/** The words that are meant for one question. */
export interface NumberedAnswer {
  index: number;
  text: string;
  /** The words begin with a letter that touches the number, as in `1b`. */
  startsWithOption?: boolean;
}

/** A number in the text that may be a question's. */
interface Mark {
  indexes: [number, ...number[]];
  start: number;
  end: number;
  /** `letter` for `1b`, `bare` for `1 yes`, `named` for `Q1`, and otherwise the sign after the number. */
  style: string;
  startsLine: boolean;
  isIndented: boolean;
}

const LINE_START = /(?<lead>(?<=^|\n)(?<indent>[ \t]*)(?<quote>> ?)?(?:[-*+•] )?)/u;
const MID_LINE = /(?<=[\s,;，；。]|\d[a-h])/u;
const NAME = /(?:\*\*)?(?:(?<name>q(?:uestion)?\.? ?)|[#(（])?/u;
/** `1-3: yes`, `1 and 2: yes`. Only at the start of a line: `1: 5, 2: 10` is two answers. */
const MORE_NUMBERS = /(?<=(?:^|\n)\D{0,12}\d\d?)(?: ?(?:[-–,&+]|and) ?\d\d?){1,20}(?=[:：]| (?:yes|no|recommend))/u;
const SIGN = /[ \t]*(?<sign>[:：](?!\d\d)|=>|->|[)）=、．]|[.,](?!\d)|[-–—](?! ?\d))/u;
const NO_SIGN = /(?<letter>(?=[a-h](?:\d\d?[a-h]|(?![\p{L}\d]))))|(?=\s)/u;
const MARK = new RegExp(
  `(?:${LINE_START.source}|${MID_LINE.source})${NAME.source}(?<numbers>\\d\\d?(?:${MORE_NUMBERS.source})?)` +
    `(?:\\*\\*)?(?:${SIGN.source}(?:\\*\\*)?|${NO_SIGN.source})`,
  "giu",
);
const QUOTED_LINES = /.*(?:\n>.*)*/y;

/** After these, a number is part of the sentence: "same as 2b", "take option 2." */
const REFERS = /\b(?:as|like|see|than|to|of|in|at|for|with|use|option|step|phase|version|level|page|line) +$/i;
/** No evident answer is longer, and looking no further keeps the time linear. */
const SHORT = 200;

export function unclearAnswer(message: string, next?: string): Problem {
  return {
    code: "answer.unclear",
    message: `${message} Nothing was saved.`,
    next: next ?? "Give each answer after its number and a colon, like `1: b 2: your own words`.",
  };
}

/** Tells which words are for which question, or what is ambiguous. */
export function splitAnswers(text: string, numbering: Numbering): NumberedAnswer[] | Problem {
  const { count, open } = numbering;
  const only = open.length === 1 ? open[0] : undefined;
  const whole = only === undefined ? undefined : [{ index: only, text }];
  const found = findMarks(text);
  const first = found.find(({ start, startsLine, style }) => start === 0 || (!whole && startsLine && style !== "bare"));
  if (!first) return whole ?? unclearAnswer("It is not clear which question this answers.");
  const [index] = first.indexes;

  const marks = chooseMarks(text, found.slice(found.indexOf(first) + 1), first, numbering);
  const isAlone = !Array.isArray(marks) || marks.length === 1;
  // The number may be the answer's own, as in "2 spaces".
  const isQuantity = ["bare", ","].includes(first.style) && !isEvidentAfter(text, first, numbering);
  if (whole && only !== undefined && isQuantity && isAlone) {
    if (index === only || index >= count || index < 0) return whole;
    return unclearAnswer(
      `This may change the answer to question ${index + 1}, or answer question ${only + 1}.`,
      `Start it with \`${index + 1}:\` or \`${only + 1}:\`.`,
    );
  }
  if (!Array.isArray(marks)) return marks;
  // With one question, several numbers are a list.
  if (whole && count === 1 && marks.length > 1 && first.style !== "letter" && first.style !== ":") return whole;
  const preamble = text.slice(0, first.start).trim();
  return marks.flatMap(({ indexes, end, style }, at) => {
    const own = text.slice(end, marks[at + 1]?.start);
    const words = at === 0 && preamble ? `${own.trimEnd()}\n\n${preamble}` : own;
    return indexes.map((one) => ({ index: one, text: words, startsWithOption: style === "letter" }));
  });
}

function findMarks(text: string): Mark[] {
  return [...text.matchAll(MARK)].map((match) => {
    const { lead, indent = "", quote, name, numbers = "", sign, letter } = match.groups ?? {};
    const end = match.index + match[0].length;
    // "Quote reply" repeats the question above its answer.
    QUOTED_LINES.lastIndex = end;
    const quoted = quote ? (QUOTED_LINES.exec(text)?.[0].length ?? 0) : 0;
    const plainStyle = sign?.normalize("NFKC") ?? (letter === undefined ? "bare" : "letter");
    return {
      indexes: readIndexes(numbers),
      start: match.index,
      end: end + quoted,
      style: name && plainStyle !== "letter" ? "named" : plainStyle,
      startsLine: lead !== undefined,
      isIndented: indent.length > 1,
    };
  });
}

function readIndexes(numbers: string): Mark["indexes"] {
  const [first = 0, ...others] = numbers.split(/\D+/).map((number) => Number(number) - 1);
  const last = others[0] ?? first;
  const isRange = others.length === 1 && /[-–]/.test(numbers) && last > first;
  return [first, ...(isRange ? Array.from({ length: last - first }, (_, step) => first + step + 1) : others)];
}

/** The marks that begin an answer. The others are numbers inside one. */
function chooseMarks(text: string, later: readonly Mark[], first: Mark, numbering: Numbering): Mark[] | Problem {
  const marks = [first];
  const answered = new Set(first.indexes);
  const doubts = new Set<number>();
  let listStyle: string | undefined;
  for (const mark of later) {
    const last = marks.at(-1) as Mark;
    const [index] = mark.indexes;
    if (mark.start < last.end || (mark.startsLine && mark.style === listStyle)) continue;
    const role = findRole(text, { mark, last, first }, numbering);
    const isRepeat = mark.indexes.some((one) => answered.has(one));
    const isPossible = !isRepeat && index >= 0 && index < numbering.count;
    if (role === "doubtful" && isPossible && numbering.open.includes(index)) doubts.add(index);
    if (role !== "certain" && !(role === "likely" && isPossible)) continue;
    if (isRepeat && mark.startsLine && mark.style !== first.style && mark.style !== "letter") listStyle = mark.style;
    else if (isRepeat) {
      const next = "Give it one answer, and indent any numbered list inside an answer.";
      return unclearAnswer(`Question ${index + 1} is answered twice.`, next);
    } else {
      marks.push(mark);
      for (const one of mark.indexes) answered.add(one);
    }
  }
  const doubt = [...doubts].find((index) => !answered.has(index));
  if (doubt === undefined) return marks;
  return unclearAnswer(`"${doubt + 1}" may begin the answer to question ${doubt + 1}, or be part of another answer.`);
}

/** A `certain` mark counts even when no such question is left, which is then an error. A `likely` one is text then. */
function findRole(
  text: string,
  { mark, last, first }: Record<"mark" | "last" | "first", Mark>,
  numbering: Numbering,
): "certain" | "likely" | "doubtful" | "text" {
  const isBare = mark.style === "bare" || mark.style === ",";
  const isLoose = ["bare", "letter", ","].includes(first.style);
  if (mark.startsLine) {
    if (mark.isIndented && mark.style !== first.style && mark.style !== "letter") return "text";
    if (!isBare) return mark.isIndented ? "likely" : "certain";
    return isLoose || isEvidentAfter(text, mark, numbering) ? "likely" : "text";
  }
  const before = text.slice(Math.max(last.end, mark.start - SHORT), mark.start);
  if (before.trim() === "" || REFERS.test(before)) return "text";
  const followsEvident = before.length < SHORT && numbering.isEvident(before, last.indexes[0]);
  if (!isBare) {
    if (followsEvident) return "certain";
    return isLoose || [first.style, ":", "letter", "named"].includes(mark.style) ? "likely" : "text";
  }
  const precedesEvident = isEvidentAfter(text, mark, numbering);
  if (!isLoose) return followsEvident && precedesEvident ? "likely" : "text";
  if (followsEvident || precedesEvident) return "likely";
  if (first.style === "letter") return "text";
  return /[;.；。]\s*$/.test(before) ? "likely" : "doubtful";
}

/** Whether the words after a mark are an evident answer, or begin with one that a comma or the like sets apart. */
function isEvidentAfter(text: string, { end, indexes: [index] }: Mark, { isEvident }: Numbering): boolean {
  const after = text.slice(end, end + SHORT).trimStart();
  const [phrase = ""] = after.split(/[\n,;.!，；。]| - | but | \d/);
  return isEvident(after, index) || isEvident(phrase, index);
}
