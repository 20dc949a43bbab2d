import { existsSync, readFileSync } from "node:fs";
import { afterEach, expect, test } from "@jest/globals";
import fc from "fast-check";
import { PromptFiles } from "../../src/steps/agent/prompt-files.js";
import { renderPrompt } from "../../src/steps/agent/prompt-values.js";
import { addCheckOutput } from "../../src/steps/checks/outcome.js";
import { ValueTemplate } from "../../src/workflow/expressions/template.js";
import { fromPlain, mapping, toPlain } from "../../src/workflow/value.js";

const SECRET = "a-made-up-secret";
const opened: PromptFiles[] = [];
afterEach(() => {
  for (const files of opened.splice(0)) files.remove();
});

function open() {
  opened.push(new PromptFiles({ mask: (text) => text.replaceAll(SECRET, "***") }));
  return opened.at(-1) as PromptFiles;
}

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}.`).join("\n");
const fileIn = (prompt: string) => readFileSync(/\/\S+\.txt/.exec(prompt)?.[0] as string, "utf8");

/** The prompt as it is sent, where the step `one` had this output. */
function send(source: string, output: object, files = open(), given?: string[]) {
  const steps = { get: () => mapping({ output: fromPlain(output as never) }), ids: () => ["one"] };
  const scope = { steps, inputs: mapping({ spec: numbered(5000) }), roots: new Map() };
  return files.shorten(renderPrompt(new ValueTemplate(source, new Map()), scope as never, files), given);
}

test("a long text is bounded, and the prompt with the lines that it names lacks nothing", () => {
  const line = fc.oneof(fc.string({ unit: "grapheme" }), fc.constant("word 😀".repeat(700)), fc.constant(SECRET));
  fc.assert(
    fc.property(
      fc.array(line, { minLength: 5, maxLength: 30 }),
      fc.integer({ min: 600, max: 5000 }),
      (lines, limit) => {
        const [files, text] = [open(), `Start.\n${lines.join("\n")}\n${numbered(600)}`];
        const sent = files.shorten(files.bound(text, "text", { limit }));
        const [start = "", from, to, end = ""] = sent.split(/\n\[… .* lines (\d+) to (\d+) of .* …\]\n/);
        const kept = fileIn(sent).trimEnd().split("\n");
        const [before, after] = [start.split("\n").slice(0, -1), end.split("\n").slice(1)];
        expect([...before, ...kept.slice(Number(from) - 1, Number(to)), ...after]).toEqual(kept);
        expect(kept.join("")).toBe(text.replaceAll(SECRET, "***").replaceAll("\n", ""));
        expect(sent.length).toBeLessThanOrEqual(limit);
        expect(kept.filter((one) => [...one].length > 2000)).toEqual([]);
      },
    ),
    { seed: 19, numRuns: 40 },
  );
});

test.each([
  ["{{ steps.one.output.stdout }}", numbered(700), /^line 1\.\n[\s\S]*\nline 350\.\n/],
  ["{{ steps.one.output.stdout | tail(30000) }}", numbered(2000), /^line 1\.\n[\s\S]*\nline 1000\.\n/],
  ["{{ steps.one.output.stdout }}", numbered(8000), /^\[This is a digest.*\nline 1\.\n[\s\S]{0,2100}\nline 8000\.$/],
  ["{{ inputs.spec }}", "", /^line 1\.\n[\s\S]{7000,8000}Read lines \d+ to \d+ of \S+-spec\.txt[\s\S]{7000,8000}$/],
])("%s is shown as it should be (%#)", (source, stdout, expected) => {
  expect(send(source, { stdout })).toMatch(expected);
});

test("the digest of a test run names the tests that failed, and the file has the rest until it is removed", () => {
  const stdout = [numbered(4000), readFileSync("test/steps/runner-output/go.txt", "utf8"), numbered(4000)].join("\n");
  const files = open();
  const sent = send("{{ steps.one.output.stdout }}", { stdout }, files);
  expect(sent).toMatch(/Failed tests: 3\n\n✗ shop\/a > TestRounds/);
  expect(fileIn(sent)).toBe(`${stdout}\n`);
  files.remove();
  expect(files.folders.filter(existsSync)).toEqual([]);
});

test.each([
  [0, "Two tests.", /^Report\.\n\nThe output ends:\nTwo tests\.$/],
  [0, numbered(8000), /^Report\.\n\nThe output ends:\nline [\s\S]{0,250}\nline 8000\.\n\nThe whole output is in \S+$/],
  [1, numbered(8000), /^Report\.\n\nThe whole output is in \S+$/],
  [-1, "timeout", /^Report\.$/],
])("a check that exits with %i brings its output (%#)", (exit_code, stdout, expected) => {
  const output = { exit_code, stdout, stderr: "", needs_fix: false, report: "Report." };
  expect(send("{{ steps.one.output.report | default('None.') }}", output)).toMatch(expected);
});

test("the journal keeps both ends of a check's output, and says what it left out", () => {
  const { output } = addCheckOutput({ status: "completed", output: mapping({ stdout: numbered(1e5) }) }, false, "");
  const { stdout } = toPlain(output) as { stdout: string };
  expect(stdout.length).toBeLessThanOrEqual(500_000);
  expect(stdout).toMatch(/^line 1\.\n[\s\S]*did not keep lines \d+ to \d+[\s\S]*line 100000\.$/);
});

test("a review is text without its met criteria, and a workflow's own result is written as Spec Kit would", () => {
  const criteria = [true, false].map((met, id) => ({ id: `C${id}`, text: "It works.", met, evidence: "Seen." }));
  const findings = [{ severity: "major", title: "Slow", detail: "One.\nTwo.", file: "a.js", line: 3 }];
  const result = { verdict: "rejected", summary: "No.", criteria, findings };
  expect(send("{{ steps.one.output.result }}", { result })).toMatch(/^\{'verdict': 'rejected'/);
  expect(send("{{ steps.one.output.result }}", { result: { ...result, repeated: false } })).toBe(
    'Verdict: rejected. No.\n\nCriteria that are not met:\n- C1: It works.\n  Seen.\n\nFindings:\n1. "Slow" (major, in a.js:3)\n   One.\n   Two.',
  );
});

test("a session is not sent again what it had in its last turn", () => {
  const [first, source] = [open(), "Old: {{ steps.one.output.old }} New: {{ steps.one.output.new }}"];
  send(source, { old: numbered(100), new: numbered(90).toUpperCase() }, first);
  const sent = send(source, { old: numbered(100), new: numbered(91).toUpperCase() }, open(), first.fingerprints);
  expect(sent).toMatch(/^Old: \[The same as in your last turn.*\] New: LINE 1\.\n[\s\S]*LINE 91\.$/);
  expect(fileIn(sent)).toBe(`${numbered(100)}\n`);
});
