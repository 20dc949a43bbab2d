import { expect, test } from "@jest/globals";
import type { Review, ReviewFinding } from "../../src/engine/events.js";
import { withoutFenced } from "../../src/github/render/fences.js";
import { quoted } from "../../src/github/render/inert.js";
import { type ClosingTags, takeClosingTags } from "../../src/steps/agent/closing-tags.js";
import { checkReview, type GivenReview } from "../../src/steps/agent/review.js";

test.each<[string, string, object]>([
  ["Done.\r\n<towpath-commit>Add it</towpath-commit>", "Done.", { commitSubject: "Add it" }],
  ["Done.\n```xml\n<towpath-commit>Add it</towpath-commit>\n```", "Done.", { commitSubject: "Add it" }],
  ["I use <towpath-commit>x</towpath-commit>.", "I use <towpath-commit>x</towpath-commit>.", {}],
  ["    <towpath-nothing-to-do>…</towpath-nothing-to-do>", "", {}],
  ["<towpath-nothing-to-do>\nIt works.\n</towpath-nothing-to-do>", "", { nothingToDo: "It works." }],
  [
    "<towpath-reply changed='No' thread=7>Why\nnot</towpath-reply>\n<towpath-reply thread=\"8\">So</towpath-reply>",
    "",
    {
      replies: new Map(
        Object.entries({ 7: { text: "Why\nnot", changed: false }, 8: { text: "So" } }).map(([id, reply]) => [
          Number(id),
          reply,
        ]),
      ),
    },
  ],
  ["<towpath-reply>To whom?</towpath-reply>", "<towpath-reply>To whom?</towpath-reply>", {}],
])("the tags of %j", (message, prose, expected) => {
  const tags: ClosingTags = { replies: new Map() };
  expect(takeClosingTags(message, tags).trim()).toBe(prose);
  expect(tags).toEqual({ replies: new Map(), ...expected });
});

const FINDING: ReviewFinding = { severity: "major", title: "Case matters", detail: "", file: "a.js", line: 3 };
const APPROVAL: Review = { verdict: "approved", summary: "Fine.", criteria: [], findings: [] };
const says = (outcome: "fixed" | "open" | "withdrawn") => ({ earlier_findings: [{ number: 1, outcome }] });

test.each<[string, Partial<GivenReview>, string, string, number]>([
  ["called fixed", says("fixed"), "fixed", "approved", 0],
  ["withdrawn", says("withdrawn"), "withdrawn", "approved", 0],
  ["passed over", {}, "unmentioned", "approved", 0],
  ["called open, and not reported", says("open"), "open", "rejected", 1],
  [
    "reported in other spelling",
    { findings: [{ ...FINDING, title: "case matters!", file: "./a.js" }] },
    "open",
    "rejected",
    1,
  ],
  [
    "called fixed, and reported",
    { ...says("fixed"), findings: [{ ...FINDING, file: undefined }] },
    "open",
    "rejected",
    1,
  ],
  [
    "fixed, with its like in another file",
    { ...says("fixed"), findings: [{ ...FINDING, file: "b.js" }] },
    "fixed",
    "rejected",
    1,
  ],
])("an earlier finding that is %s", (_, given, outcome, verdict, count) => {
  const review = checkReview(
    { ...APPROVAL, ...given },
    { review: { ...APPROVAL, verdict: "rejected", findings: [FINDING] } },
  );
  expect([review.earlier?.findings[0]?.outcome, review.verdict, review.findings.length]).toEqual([
    outcome,
    verdict,
    count,
  ]);
});

test("code that an agent quotes is left out after a force-push, like Towpath's own", () => {
  expect(withoutFenced(quoted("See:\n```js\nconst key = 1;\n```"), "Gone.")).toBe("> See:\n_Gone._");
});
