import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { optionLetter, parseAnswers } from "../../../src/engine/answers.js";
import { parseArguments } from "../../../src/github/commands/syntax/arguments.js";
import { visibleText } from "../../../src/github/commands/syntax/visible-text.js";

const SEEDED = { seed: 4, numRuns: 300 };
const words = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 }).map((all) => all.join(" "));

test("arguments come through any kind of quotes and spaces", () => {
  const inputs = fc.dictionary(fc.constantFrom("a", "size", "dry-run"), words("two", "größe", "x=1", "a/b.c", "日本"), {
    noNullPrototype: true,
  });
  const quotes = fc.constantFrom('""', "''", "“”", "„“", "‘’", "``");
  fc.assert(
    fc.property(
      inputs,
      quotes,
      fc.constantFrom(" ", "  ", "\u00a0"),
      fc.constantFrom("=", " = "),
      fc.constantFrom("", "."),
      (given, [open, close], gap, equals, stop) => {
        const pairs = Object.entries(given).map(([key, value]) => `${key}${equals}${open}${value}${close}`);
        expect(parseArguments(["own", ...pairs].join(gap) + stop)).toEqual({ words: ["own"], inputs: given });
      },
    ),
    SEEDED,
  );
});

test.each(['a="open', "a=1 stray"])("the arguments %j are refused", (line) => {
  expect(parseArguments(line)).toMatchObject({ problem: { code: "command.bad-arguments" } });
});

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

test("`recommended` leaves given answers alone, and an unclear answer is refused", () => {
  expect(parseAnswers("Recommended.", QUESTIONS, [0])).toEqual({ answers: { 1: "Green", 2: "Blue" } });
  for (const text of ["", "yes", "4a", "1f", "1a 1b"]) expect(parseAnswers(text, QUESTIONS)).toHaveProperty("problem");
});

test("hidden text is removed wherever it stands, and the words around it stay", () => {
  const hidden = fc.constantFrom(
    "<!-- SECRET -->",
    "<!--\nSECRET\n-->",
    "![SECRET](x.png)",
    '[link](x "SECRET")',
    "[![SECRET](x.png)](y)",
    '<img alt="SECRET" src="x.png">',
    "<a title='SECRET'>",
    "\n\n[unused]: SECRET\n\n",
    "<!\u200b-- SECRET -->",
    "\u{e0053}\u202e\u2060",
  );
  const part = fc.tuple(fc.constantFrom("seen", "größe", "`code`"), hidden, fc.constantFrom(" ", "\n", "\r\n\r\n"));
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), (parts) => {
      const shown = visibleText(parts.flat().join(" "));
      expect(shown).not.toMatch(/SECRET|[\u{e0053}\u202e\u2060\r]/u);
      for (const [word] of parts) expect(shown).toContain(word);
    }),
    SEEDED,
  );
});

test.each(["`<!-- code -->`", "```html\n<!-- code -->\n```", "می\u200cخواهم", "👩\u200d💻 ❤\ufe0f", "a < b > c"])(
  "%j is visible as it is",
  (text) => {
    expect(visibleText(text)).toBe(text);
  },
);
