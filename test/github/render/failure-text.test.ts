import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { descendants, parseMarkdown } from "../../../src/github/commands/syntax/visible-text.js";
import { failureText, withWrappedText } from "../../../src/github/render/failure-text.js";
import { hasFence, withoutFenced } from "../../../src/github/render/fences.js";

const LONG = "error: a line that is too long to be read on a phone without scrolling";

test.each([
  ["short lines stay a block", "one\ntwo", "```text\none\ntwo\n```"],
  ["long lines can wrap", `${LONG}\n\n  at \`a\``, `> \` ${LONG} \`\n>\n> \`\`   at \`a\` \`\``],
  ["a patch stays a block", `--- a\n${LONG}`, `\`\`\`diff\n--- a\n${LONG}\n\`\`\``],
  ["many lines are folded", "a\n".repeat(11), expect.stringMatching(/^<details>/)],
])("%s", (_, text, shown) => {
  expect(failureText(text)).toEqual(shown);
});

test("a gate's own text block wraps too, and its other blocks stay", () => {
  const message = `Why:\n~~~text\n${LONG}\n~~~\nSee:\n\n~~~~js\n~~~text\n${LONG}\n~~~\n~~~~`;
  expect(withWrappedText(message)).toBe(`Why:\n\n> \` ${LONG} \`\n\nSee:\n\n~~~~js\n~~~text\n${LONG}\n~~~\n~~~~`);
});

test("whatever the lines hold, each stays code, and a force-push takes them all out", () => {
  const piece = fc.constantFrom("`", "```", "@a", "<b>", "\\", " ", "|", "---", "# ", "[a](b)", "x", "\t", "~~~");
  const line = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(""));
  const holds = (lines: string[]) => {
    fc.pre(!lines.some((one) => one.startsWith("--- ")));
    const shown = failureText([LONG, ...lines].join("\n"));
    const nodes = [...descendants(parseMarkdown(shown))];
    const code = nodes.flatMap((node) => (node.type === "inlineCode" ? node.value : []));
    expect(code).toEqual([LONG, ...lines].map((one) => one.trimEnd()).filter(Boolean));
    expect([hasFence(shown), withoutFenced(shown, "Gone.")]).toEqual([true, "_Gone._"]);
  };
  fc.assert(fc.property(fc.array(line, { maxLength: 4 }), holds), { seed: 1 });
});
