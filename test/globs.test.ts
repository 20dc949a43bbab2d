import { expect, test } from "@jest/globals";
import fc from "fast-check";
import picomatch from "picomatch";
import { matcher, matchGlob } from "../src/globs.js";

const joined = (parts: string[], maxLength: number, between = "") =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((all) => all.join(between));

test("a glob means what it means to picomatch", () => {
  const pieces = [
    "a",
    "b",
    "A",
    "é",
    ".a",
    "*",
    "?",
    "/",
    "/**/",
    "[ab]",
    "{a,b/}",
    "+(a|b)",
    "@(a|ab)",
    "[id]",
    "(g)",
  ];
  const globs = fc
    .tuple(joined(pieces, 3), fc.constantFrom("", "", "!(a)", "!(*.a|b)"), fc.constantFrom("", "a", ".a", "/*", "/**"))
    .map((parts) => parts.join(""))
    // picomatch takes the file `a` for a match of `a/**/!(b)`.
    .filter((glob) => !/\*\*\/\/*(!\(|\*\*|\/|$)/.test(glob));
  const paths = fc.array(joined(["a", "b", "ab", "A", "é", "a.a", ".a", "[id]", "g"], 3, "/"), {
    minLength: 20,
    maxLength: 20,
  });
  let matched = 0;
  fc.assert(
    fc.property(globs, paths, fc.boolean(), (glob, all, nocase) => {
      const expected = all.filter((path) => picomatch.isMatch(path, glob, { dot: true, nocase }));
      matched += expected.length;
      expect(all.filter(matchGlob(glob, { nocase }))).toEqual(expected);
    }),
    { seed: 16, numRuns: 500 },
  );
  expect(matched).toBeGreaterThan(100);
});

test.each([
  [["src"], "src/a/b.ts", true],
  [["./src/"], "src", true],
  [["src", "!src/gen"], "src/gen/a.ts", false],
  [["!docs"], "src/a.ts", true],
  [[], "a", false],
  [["仕様 😀"], "仕様 😀/a.md", true],
  [["仕様 😀_1"], "b", false],
  [["src/**/*"], "src", false],
  [["app/(shop)/[id]/page.tsx"], "app/(shop)/[id]/page.tsx", true],
  [["src/**/!(*.test).ts"], "src/a/b.ts", true],
  [["src/**/!(*.test).ts"], "src/a/b.test.ts", false],
  [[".github"], ".github/two\nlines/a.yml", true],
])("%j on %j", (globs, path, matches) => {
  expect(matcher(globs)(path)).toBe(matches);
});

test.each([
  ["stars", `${"*a".repeat(100)}*b`, "a".repeat(250)],
  ["double stars", `${"**/a/".repeat(30)}b`, "a/".repeat(100)],
  ["braces", `${"{a,a}".repeat(60)}b`, "a".repeat(60)],
  ["extglobs", `${"?(a)".repeat(40)}+(a|c)b`, "a".repeat(100)],
  ["stars and a negation", `${"*a".repeat(15)}!(c)b`, "a".repeat(100)],
])("a glob with many %s gives its result", (_, glob, path) => {
  expect([`${path}c`, `${path}b`].map(matcher([glob]))).toEqual([false, true]);
});

test.each([
  ["a".repeat(4097), "4096 characters"],
  ["{a,b}".repeat(101), "100 groups"],
  ["a/!(b)/!(c)", 'one "!( )"'],
  ["a(?=b)", "look-around"],
])("a glob past a limit is refused: %#", (glob, limit) => {
  expect(() => matcher([glob])).toThrow(limit);
});
