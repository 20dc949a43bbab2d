import { expect, test } from "@jest/globals";
import { budgetProblem } from "../../../src/engine/budget.js";
import { stopComment } from "../../../src/github/render/notices.js";
import { readThread } from "../../../src/github/thread/read-journal.js";
import { STEP_TYPES } from "../../../src/methods/step-registry.js";
import { nextByAction } from "../../../src/problem.js";
import { FolderFiles } from "../../../src/runtime/journal/folder-files.js";
import { compileBundle } from "../../../src/workflow/compile.js";

const { thread, run } = readThread(new FolderFiles("test/fixtures/format-1/hidden-branch"), () => new Date());
const { state } = run;
const bundle = compileBundle(state.start.workflow, STEP_TYPES);
const view = { site: { url: "", prefixed: false }, state, onGitHub: thread.onGitHub, bundle };

test.each([
  [nextByAction("Use ", "reset", " first."), "Use `/reset` first. After a fix of your own, comment `/retry`."],
  [nextByAction("Use ", "other", " first."), "Use the `other` action first. Then comment `/retry`."],
  [{ next: "Use the `reset` action, or `cost=9`." }, "Use the `reset` action, or `cost=9`. Then comment `/retry`."],
  [{ next: "Send it again.", saysHowToResume: true }, "Send it again."],
  [
    { ...budgetProblem(state, { cost: 10, calls: 0, minutes: 10 }), next: "Other words." },
    `Comment \`/budget calls=${state.usage.calls + 1}\` to raise it and carry on, or \`/cancel\`.`,
  ],
])("a stop's next step follows its fields, not its words: %j", (fields, next) => {
  const problem = { code: "some.code", message: "It stopped.", ...fields };
  expect(stopComment(view, { status: "paused", problem }).split("\n")).toContain(`@writer **Next:** ${next}`);
});
