import { expect, test } from "@jest/globals";
import { type Command, parseComment } from "../../../src/github/commands/syntax/parse-comment.js";
import { findQuoted, readQuotedText } from "../../../src/github/commands/syntax/quotes.js";
import { type NamedGate, readTarget } from "../../../src/github/commands/syntax/target.js";

const GATES: NamedGate[] = [
  { id: "plan", names: ["plan", "Review the plan"], standing: "waiting" },
  { id: "review-spec", names: ["review-spec", "spec"], standing: "shown" },
  { id: "review", names: ["review"], standing: "not-shown" },
];

function read(body: string) {
  const command = parseComment(body, false) as Command;
  const approves = command.name === "approve";
  const { gate, commit, rest } = readTarget(command, GATES, {
    text: approves ? "remark" : "reason",
    bareCommit: approves,
  });
  return [gate, commit, rest];
}

const NONE = undefined;

test.each([
  ["/approve plan", "plan", NONE, ""],
  ["/Approve  PLAN.", "plan", NONE, ""],
  ["/approve `plan`", "plan", NONE, ""],
  ["/approve the “Plan” gate!", "plan", NONE, ""],
  ["/approve Review the plan", "plan", NONE, ""],
  ["/approve plan, but keep it small", "plan", NONE, "but keep it small"],
  ["/approve plan — thanks", "plan", NONE, "thanks"],
  ["/approve `plan` thanks", "plan", NONE, "thanks"],
  ["/approve plan 👍", "plan", NONE, "👍"],
  ["/approve plan looks good", "plan", NONE, "plan looks good"],
  ["/approve plan\r\nThanks", "plan", NONE, "Thanks"],
  ["/approve plan ABC1234 thanks", "plan", "abc1234", "thanks"],
  ["/approve plan at `abc1234`", "plan", "abc1234", ""],
  ["/approve abc1234 plan", "plan", "abc1234", ""],
  ["/approve abc1234", NONE, "abc1234", ""],
  ["/approve plan --keep abc1234", "plan", "abc1234", "--keep"],
  ["/approve review_spec", "review-spec", NONE, ""],
  ["/approve spec looks good", "review-spec", NONE, "spec looks good"],
  ["/approve review", "review", NONE, ""],
  ["/approve review the names later", NONE, NONE, "review the names later"],
  ["/approve planning is done", NONE, NONE, "planning is done"],
  ["/approve spec.md is fine", NONE, NONE, "spec.md is fine"],
  ["/approve looks good", NONE, NONE, "looks good"],
  ["/approve\nspec", NONE, NONE, "spec"],
  ["/revise spec: add paging", "review-spec", NONE, "add paging"],
  ["/revise spec\nAdd paging.", "review-spec", NONE, "Add paging."],
  ["/revise --fresh spec: add paging", "review-spec", NONE, "--fresh add paging"],
  ["/revise spec is not followed", NONE, NONE, "spec is not followed"],
  ["/revise `spec` is a bad name", NONE, NONE, "`spec` is a bad name"],
  ["/revise plan, tasks and tests need paging", "plan", NONE, "plan, tasks and tests need paging"],
  ["/revise review: too long", NONE, NONE, "review: too long"],
  ["/revise abc1234 broke it", NONE, NONE, "abc1234 broke it"],
  ["/reject plan abc1234: too long", "plan", "abc1234", "too long"],
  ["/reject review", "review", NONE, ""],
])("%j", (body, gate, commit, rest) => {
  expect(read(body)).toEqual([gate, commit, rest]);
});

const comment = (title: string, commit: string) => ({
  commit,
  body: `### ✋ ${title}\n\nAt commit [\`${commit}\`](https://github.test/commit/${commit})\n\n- \`/approve\` to go on`,
});
const COMMENTS = [comment("The spec", "aaaaaaa"), comment("The plan", "bbbbbbb"), comment("The plan", "ccccccc")];
const MAIL = "/approve\r\n\r\nOn Mon, Jan 4, 2027 at 9:00 AM Bot ***@***.***> wrote:\r\n\r\n";

test.each([
  [`${MAIL}> ✋ The spec\r\n>\r\n> - /approve to go on`, 0],
  [`${MAIL}> ✋ The plan\r\n> At commit bbbbbbb\r\n> <https://github.test/commit/bbbbbbb>`, 1],
  [`${MAIL}> ✋ The plan`, 2],
  [`${MAIL}> - /approve to go on`, 2],
  [`${MAIL}> Something else`, -1],
  ["/approve\n\nFrom: Bot ***@***.***>\nSent: Monday\n\n✋ The spec", 0],
  ["> ### ✋ The spec\n\n/approve", 0],
  ["/approve\n\n> ### ✋ The spec", 0],
  ["/approve\n\nThe spec", -1],
])("%j quotes comment %i", (body, index) => {
  expect(findQuoted(readQuotedText(body, true), COMMENTS)).toBe(COMMENTS[index]);
});
