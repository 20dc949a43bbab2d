import { expect, test } from "@jest/globals";
import { findMarkdownProblem } from "../../../src/github/commands/syntax/markdown-limits.js";
import { parseComment } from "../../../src/github/commands/syntax/parse-comment.js";
import { block } from "../../../src/github/render/inert.js";
import { readReply } from "../../../src/steps/agent/reply.js";

const filled = (unit: string) => unit.repeat(65_000 / unit.length);

test.each([
  ["<?", "100 unclosed"],
  ["<!--", "100 unclosed"],
  ["<\u200b?", "100 unclosed"],
  ["<![CDATA[", "100 unclosed"],
  ["[a](", "5,000 closing square brackets"],
  ["a\n", "10,000 lines"],
  ["> - A longer item\n\n", "4,000 list and quote marks"],
  ["Heading\r\n===\r\n", "500 lines of only"],
])("a comment full of %j is refused, and an agent's text of that kind stays inert", (unit, limit) => {
  expect(findMarkdownProblem(filled(unit))?.message).toContain(limit);
  expect(block(`@writer <b> ${filled(unit)}`)).not.toMatch(/@writer|</);
});

test.each(["[12:00:01] [INFO] Started the server\n", "<!-- note --><?pi ?><item>x</item>\n", "- [ ] T001 a task\n"])(
  "a comment full of %j is read",
  (unit) => {
    expect(findMarkdownProblem(filled(unit))).toBeUndefined();
  },
);

test("long runs of spaces change nothing in a command or an agent's reply", () => {
  expect(parseComment(`/revise${filled(" ")}one\u2028two`, false)).toMatchObject({ text: "one\u2028two" });
  expect(readReply(`<towpath-result>1</towpath-result>${filled(" ")}Bye`, {})).toMatchObject({ result: 1 });
});
