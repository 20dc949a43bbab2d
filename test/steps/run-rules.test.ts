import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Run } from "../../src/engine/run.js";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { findRunRules } from "../../src/steps/run-rules.js";
import { defineStepType } from "../../src/steps/step-type.js";

const STORED = "test/fixtures/format-1/evidence/.specify/workflows/runs/ba76a150/.towpath/journal/0.jsonl";
const STARTED = JSON.parse(readFileSync(STORED, "utf8").split("\n")[0]);
const NO_RULES = { reservedFiles: [], commitTrailers: [], hideActiveFeature: false };

const lockStep = defineStepType({
  name: "lock",
  keys: {},
  build: () => ({}),
  run: () => Promise.reject(new Error("rules come from the journal, so the step is not run again")),
  runRules: (output) => ({ reservedFiles: [String(output.get("file"))] }),
});

/** Opens a journal in format 1 with these visits, each [id, type, output, status], or other events. */
function rulesAfter(...visits) {
  const eventsOf = ([id, stepType, output, status = "completed"]) => [
    { type: "entered", path: id, stepId: id, stepType, label: id },
    { type: "finished", path: id, result: { status, output } },
  ];
  const events = visits.flatMap((visit) => (Array.isArray(visit) ? eventsOf(visit) : visit));
  const stored = [STARTED, ...events].map((event, index) => ({ n: index + 1, at: STARTED.at, ...event }));
  const { state } = Run.open({ read: () => stored } as any) as Run;
  return findRunRules(state, { stepTypes: new Map([...STEP_TYPES, ["lock", lockStep]]) });
}

test("a stored run that is past its judge-spec step keeps every protection", () => {
  expect(rulesAfter(["read-spec", "judge-spec", { folder: ".kiro/specs/own" }], ["test", "shell", {}])).toEqual({
    reservedFiles: [".kiro/specs/own/evidence.json"],
    commitTrailers: ["Towpath-Spec: .kiro/specs/own/"],
    hideActiveFeature: true,
  });
});

test("a reset lifts the rules", () => {
  const reset = { type: "acted", command: "reset", by: "ann", skip: [], force: [], forget: ["read-spec"] };
  expect(rulesAfter(["read-spec", "judge-spec", { folder: "a" }], reset)).toEqual(NO_RULES);
});

test.each(["failed", "skipped"])("a step that %s sets no rule", (status) => {
  expect(rulesAfter(["read-spec", "judge-spec", {}, status])).toEqual(NO_RULES);
});

test("any step type may set rules: those of several types add up, and the latest step of a type counts", () => {
  const { reservedFiles } = rulesAfter(
    ["first", "lock", { file: "a.lock" }],
    ["read-spec", "judge-spec", { folder: "specs/one" }],
    ["second", "lock", { file: "b.lock" }],
  );
  expect(reservedFiles).toEqual(["b.lock", "specs/one/evidence.json"]);
});
