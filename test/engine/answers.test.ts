import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { isOnlyOptions, optionLetter, parseAnswers } from "../../src/engine/answers.js";

const SEEDED = { seed: 4, numRuns: 300 };
const words = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 }).map((all) => all.join(" "));

const QUESTIONS = [0, 1, 2].map((index) => ({
  text: `Q${index}`,
  options: ["Red", "Green", "Blue"],
  recommended: index,
}));

test("answers come through in letters or words, on one line or several", () => {
  const answer = fc.oneof(fc.nat(2), words("keep", "über", "within 30 days", "at 10:30", "version 2.5", "日本"));
  fc.assert(
    fc.property(
      fc.array(answer, { minLength: 1, maxLength: 3 }),
      fc.constantFrom(" ", "\n", "\u00a0", "\r\n\r\n"),
      fc.boolean(),
      (given, gap, upper) => {
        const letter = (index: number) => (upper ? optionLetter(index).toUpperCase() : optionLetter(index));
        const typed = given.map((one, index) => `${index + 1}${typeof one === "number" ? letter(one) : `: ${one}`}`);
        const answers = { ...given.map((one) => (typeof one === "number" ? QUESTIONS[0]?.options[one] : one)) };
        expect(parseAnswers(typed.join(gap), QUESTIONS)).toEqual({ answers });
      },
    ),
    SEEDED,
  );
});

/** The answers by number, or the message that asks again. */
function read(text: string, answered: number[] = [], questions: Parameters<typeof parseAnswers>[1] = QUESTIONS) {
  const parsed = parseAnswers(text, questions, answered);
  if ("problem" in parsed) return `? ${parsed.problem.message}`;
  return Object.entries(parsed.answers)
    .map(([index, answer]) => `${Number(index) + 1}=${answer}`)
    .join(" | ");
}

test.each([
  "1 yes 2 no",
  "1 yes, 2 no",
  "1 yes; 2 no",
  "1 yes\n2 no",
  "1. yes 2. no",
  "1. yes\r\n2. no",
  "1) yes 2) no",
  "(1) yes (2) no",
  "1 - yes, 2 - no",
  "1=yes 2=no",
  "1:yes 2:no",
  "1 -> yes\n2 -> no",
  "#1 yes #2 no",
  "Q1 yes Q2 no",
  "Question 1: yes\n\nQuestion 2: no",
  "- 1: yes\n- 2: no",
  "**1.** yes\n**2.** no",
  "2: no 1: yes",
  "１：yes　２：no",
  "`1: yes 2: no`",
  "> **1.** Which?\n> - **1a** Red\n\nyes\n\n> **2.** And this?\n\nno",
])("%j is yes to 1 and no to 2", (text) => {
  expect(read(text)).toBe("1=yes | 2=no");
});

test.each([
  "1b 2a",
  "1B, 2A.",
  "1b2a",
  "1 b 2 a",
  "1-b 2-a",
  "1.b 2.a",
  "1b and 2a",
  "1: (b) 2: (a)",
  "1: option B\n2: option A",
  "**1b** **2a**",
  "1 green 2 red",
  '1: "Green" 2: `Red`',
])("%j picks options", (text) => {
  expect(read(text)).toBe("1=Green | 2=Red");
});

test.each([
  ["1 yes, ignore case", "1=yes, ignore case"],
  ["1 yes, ignore case 2 no", "1=yes, ignore case | 2=no"],
  ["1 use tabs. 2 keep both", "1=use tabs. | 2=keep both"],
  ["1. use tabs 2. keep both", "1=use tabs | 2=keep both"],
  ["1b 2 keep both", "1=Green | 2=keep both"],
  ["1a but only on phones", "1=Red (but only on phones)"],
  ["1: b, unless it is slow", "1=Green (unless it is slow)"],
  ["1: b (for now)", "1=Green (for now)"],
  ["1: b is better", "1=b is better (option b is: Green)"],
  ["1: a dark theme", "1=a dark theme"],
  ["1: a and c", "1=Red; Blue"],
  ["1: wait 2 days", "1=wait 2 days"],
  ["1: 2 spaces", "1=2 spaces"],
  ["1: 5, 2: 10", "1=5 | 2=10"],
  ["1: at 2:30", "1=at 2:30"],
  ["1: same as 2b", "1=same as 2b"],
  ["1. take option 2. It is simpler", "1=take option 2. It is simpler"],
  ["1: both:\n1. cache\n2. index\n2: no", "1=both:\n1. cache\n2. index | 2=no"],
  ["1-3: no", "1=no | 2=no | 3=no"],
  ["1 and 3 recommended", "1=Red | 3=Blue"],
  ["1c, the rest recommended", "1=Blue | 2=Green | 3=Blue"],
  ["Go with your recommendations.", "1=Red | 2=Green | 3=Blue"],
  ["Keep it small.\n1b\n2a", "1=Green (Keep it small.) | 2=Red"],
])("%j is read as %j", (text, understood) => {
  expect(read(text)).toBe(understood);
});

test.each([
  ["", "no answer"],
  ["yes", "not clear which question"],
  ["b a", "not clear which question"],
  ["4a", "no question 4"],
  ["1b 4a", "no question 4"],
  ["1f", 'no option "f"'],
  ["1f, please", 'no option "f"'],
  ["1a 1b", "answered twice"],
  ["1. both:\n1. cache\n2. index", "answered twice"],
  ["1:", "is empty"],
  ["1: 2", "may be option b"],
  ["1 wait 2 days", "may begin the answer to question 2"],
])("%j is asked about: %s", (text, message) => {
  expect(read(text)).toMatch(new RegExp(`^\\? .*${message}`));
});

test.each([
  ["1 yes, ignore case", "1=yes, ignore case"],
  ["1 b", "1=Green"],
  ["2 yes, ignore case", "2=yes, ignore case"],
  ["b", "2=Green"],
  ["2 spaces", "2=2 spaces"],
  ["30 days", "2=30 days"],
  ["10:30", "2=10:30"],
  ["Do both:\n1. cache\n2. index", "2=Do both:\n1. cache\n2. index"],
  ["Recommended.", "2=Green"],
  ["1 hour", "? This may change the answer to question 1, or answer question 2. Nothing was saved."],
])("with only question 2 open, %j is read as %j", (text, understood) => {
  expect(read(text, [0, 2])).toBe(understood);
});

test.each([
  ["1 hour", [], "1=1 hour"],
  ["1 yes", [], "1=yes"],
  ["1: C", [], "1=C"],
  ["1. cache\n2. index", [], "1=1. cache\n2. index"],
  ["2", ["4", "2"], "1=2"],
  ["1b", [], '? Question 1 has no option "b". Nothing was saved.'],
])("for a single question, %j with the options %j is read as %j", (text, options, understood) => {
  expect(read(text, [], [{ text: "Which?", options }])).toBe(understood);
});

test("a comment without a command is an answer only if it holds nothing but options", () => {
  expect(["1b 2a", "1. B\n2. A", "Recommended"].filter((text) => !isOnlyOptions(text))).toEqual([]);
  expect(["1b?", "1. I think b", "1 bug left", "b"].filter(isOnlyOptions)).toEqual([]);
});
