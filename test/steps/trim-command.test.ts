import { expect, test } from "@jest/globals";
import { identifyPassage } from "../../src/steps/agent/command-passages.js";
import { trimCommand } from "../../src/steps/agent/trim-command.js";

const TEXTS = {
  hooks: "## Hooks\n\nRun those under `hooks.before_plan` in `.specify/extensions.yml`.",
  questions: "1. Put questions:\n   - one at a time",
  edits: "2. Write the answers down.",
  reports: "## Report\n\nList everything.",
};
const KNOWN = Object.fromEntries(Object.entries(TEXTS).map(([kind, text]) => [kind, [identifyPassage({ text })]]));
const COMMAND = [TEXTS.hooks, "## Steps", TEXTS.questions, TEXTS.edits, "3. Plan it.", TEXTS.reports].join("\n\n");
const ADAPTED = { instructions: {}, mayAsk: false, readOnly: true, report: "brief" };

const trim = (text: string, step: object, extensions?: string) =>
  trimCommand(text, { mayAsk: true, ...step }, { read: () => extensions }, KNOWN);

test.each([
  ["a plain step", {}, undefined, ["questions", "edits", "reports"]],
  ["a project with this hook", {}, "hooks: { before_plan: [] }", ["hooks", "questions", "edits", "reports"]],
  ["a project with another hook", {}, "hooks: { after_tasks: [] }", ["questions", "edits", "reports"]],
  ["keys without instructions", { ...ADAPTED, instructions: undefined }, undefined, ["questions", "edits", "reports"]],
  ["a step that may ask", { ...ADAPTED, mayAsk: true }, undefined, ["questions"]],
  ["a step that overrules all", ADAPTED, undefined, []],
])("%s keeps what it can use", (_, step, extensions, kept) => {
  const trimmed = trim(COMMAND, step, extensions);
  expect(Object.keys(TEXTS).filter((kind) => trimmed.includes(TEXTS[kind]))).toEqual(kept);
  expect(trimmed).toContain("3. Plan it.");
});

test("line endings make no difference, and a passage that a person has changed stays", () => {
  expect(trim(COMMAND.replaceAll("\n", "\r\n"), ADAPTED)).not.toMatch(/Hooks|questions|answers|everything/);
  expect(trim(COMMAND.replace("one at a time", "in French"), ADAPTED)).toContain("Put questions:\n   - in French");
});
