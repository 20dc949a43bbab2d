import { expect, test } from "@jest/globals";
import fc from "fast-check";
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
