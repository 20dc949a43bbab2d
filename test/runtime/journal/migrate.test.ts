import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { RUN_EVENT } from "../../../src/engine/event-schema.js";
import { FileJournal, openRun } from "../../../src/runtime/journal/journal.js";

const STORED = "test/fixtures/format-1/hidden-branch/runs/98447dde/journal/0.jsonl";
const FRESH = "Started fresh from a summary, as its earlier session was not stored.";

/** The result of a step that ends version 0.1.0's stored run, and the large parts that were read to open it. */
function openWith(result: object, parts = {}) {
  const stored = readFileSync(STORED, "utf8");
  const n = stored.split("\n").length;
  const finished = {
    n,
    at: "2027-01-02T07:00:00Z",
    type: "finished",
    path: "write-spec",
    result: { output: {}, ...result },
  };
  const files = { ...parts, "0.jsonl": `${stored}${JSON.stringify(finished)}\n` };
  const partsRead: string[] = [];
  const read = (path: string) => {
    const name = path.replace("journal/", "");
    if (name in parts) partsRead.push(name);
    return files[name];
  };
  const run = openRun(new FileJournal({ read }, "journal", () => new Date(), RUN_EVENT));
  return { result: run.state.visits.get("write-spec").result, partsRead };
}

test("the note about a fresh start becomes a field, and other notes stay", () => {
  const { result } = openWith({ status: "completed", notes: [FRESH, "A host was blocked."] });
  expect(result).toMatchObject({ startedFresh: true, notes: ["A host was blocked."] });
  expect(openWith({ status: "completed", notes: ["Other."] }).result.startedFresh).toBeUndefined();
});

test("a failed verdict's detail becomes its faults, and is read only when they are asked for", () => {
  const problem = { code: "judge.not-shown", message: "", next: "", detail: "One\n  more of it\nTwo" };
  const parts = { "problem.json": JSON.stringify(problem) };
  const { result, partsRead } = openWith({ status: "failed", $files: { problem: "problem.json" } }, parts);
  expect(partsRead).toEqual([]);
  expect(result.faults.map(({ text }) => text)).toEqual(["One\n  more of it", "Two"]);
});

test("any other failure has no faults, and stored faults count as they are", () => {
  const problem = { code: "shell.failed", message: "", next: "", detail: "One\nTwo" };
  expect(openWith({ status: "failed", problem }).result.faults).toBeUndefined();
  const faults = [{ title: "Mine", text: "One" }];
  expect(openWith({ status: "failed", problem, faults }).result.faults).toEqual(faults);
});
