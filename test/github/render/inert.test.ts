import { expect, test } from "@jest/globals";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { block, code, fenced, inert, inline, quoted } from "../../../src/github/render/inert.js";

const PARTS = [
  "@admin",
  "&#64;admin",
  "closes #1",
  "Fixes acme/notes#2",
  "/approve",
  "<!-- towpath:ask-1 -->",
  "<img src=x>",
  "![a](x)",
  "</details>",
  "`",
  "``",
  "```",
  "~~~",
  "\n",
  "\r\n",
  "\n\n",
  "    ",
  "> ",
  "- ",
  "|",
  "\\",
  " ",
  "word",
];
const text = fc.array(fc.constantFrom(...PARTS), { maxLength: 10 }).map((parts) => parts.join(""));
const markdown = new MarkdownIt({ html: true });

/** By a second Markdown parser: all that a comment shows outside code. */
function prose(comment: string) {
  return markdown.render(comment).replace(/<code[^>]*>[\s\S]*?<\/code>/g, " ");
}

test.each([block, quoted, inline, code, fenced].map((wrap) => [wrap.name, wrap] as const))(
  "text inside `%s` cannot act",
  (_, wrap) => {
    fc.assert(
      fc.property(text, (given) => {
        const comment = `Before\n\n${wrap === inline ? "- Item: " : ""}${wrap(given)}\n\nAFTER`;
        expect(comment).not.toContain("<!-- towpath");
        expect(prose(comment)).not.toMatch(/@admin|\bcloses #1|\bFixes acme|<img|<\/details|<!--/);
        if (wrap === block && !/`|~| {4}/.test(given)) expect(comment).not.toMatch(/^\s*\/approve/m);
        expect(prose(comment)).toContain("<p>AFTER</p>");
      }),
      { seed: 4, numRuns: 400 },
    );
  },
);

test("formatting and code are kept", () => {
  const given = "**Bold** and [a link](https://example.com)\n\n```js\nif (a < b) mail('@admin');\n```";
  expect(inert(given)).toBe(given);
});
