import { expect, test } from "@jest/globals";
import type { Decision, GateRequest, StepResult } from "../../../src/engine/events.js";
import { fold } from "../../../src/engine/fold.js";
import { failedChecks, standingRejections } from "../../../src/engine/gates/verdicts.js";
import { initialState, type LaterEvent } from "../../../src/engine/state.js";

function finish(path: string, result: Partial<StepResult>): LaterEvent {
  return { type: "finished", path, result: { status: "completed", output: {}, ...result } };
}

function step(path: string, stepType: string, result: Partial<StepResult>): LaterEvent[] {
  return [{ type: "entered", path, stepId: path, stepType, label: path }, finish(path, result)];
}

function gate(
  path: string,
  choice: string,
  given: Partial<GateRequest> = {},
  how: Partial<Decision> = {},
): LaterEvent[] {
  const options = ["approve", "reject", "later"];
  const request = {
    kind: "gate",
    workflow: "own",
    message: "",
    options,
    onReject: "skip",
    approvers: {},
    ...given,
  } as const;
  return [
    { type: "entered", path, stepId: path, stepType: "gate", label: path },
    { type: "asked", path, request },
    { type: "decided", path, decision: { choice, by: ["writer"], via: "person", ...how } },
    finish(path, { verdict: choice, covers: given.covers }),
  ];
}

const REJECTED = { verdict: "rejected", covers: "diff" } as const;
const rejection = step("qa", "prompt", REJECTED);
const failure = step("checks", "shell", { status: "failed", tolerated: true, covers: "diff" });
const DIFF = { covers: "diff" } as const;
const OVERRIDE = { via: "override" } as const;

test.each<[string, LaterEvent[][], string[]]>([
  ["an approval at the next gate", [rejection, gate("a", "approve")], []],
  ["a rejection", [rejection, gate("a", "reject")], ["qa"]],
  ["another option", [rejection, gate("a", "later")], ["qa"]],
  ["the workflow's default", [rejection, gate("a", "approve", {}, { by: [], via: "default" })], ["qa"]],
  ["an approval of one document", [rejection, gate("a", "approve", { covers: ["spec.md"] })], ["qa"]],
  ["an approval of something later", [rejection, gate("a", "reject"), gate("b", "approve")], ["qa"]],
  ["a later approval of the whole change", [rejection, gate("a", "reject"), gate("b", "approve", DIFF)], []],
  ["a person's rejection of the whole change", [gate("a", "reject", DIFF)], ["a"]],
  [
    "an approval from before the review was given again",
    [rejection, gate("a", "approve"), [{ type: "reopened", path: "qa", changed: ["x"] }, finish("qa", REJECTED)]],
    ["qa"],
  ],
  ["an approval after a failed check", [failure, gate("a", "approve")], ["checks"]],
  ["an override", [failure, gate("a", "approve", DIFF, OVERRIDE)], []],
  ["an override about one document", [failure, gate("a", "approve", { covers: ["spec.md"] }, OVERRIDE)], ["checks"]],
])("what still blocks after %s", (_, events, blocking) => {
  const start = { runId: "1", inputs: {}, typed: [], untrusted: [], config: {} };
  const state = initialState(start as unknown as Parameters<typeof initialState>[0]);
  for (const [second, event] of events.flat().entries())
    fold(state, { ...event, at: new Date(second * 1000).toISOString() });
  expect([...failedChecks(state), ...standingRejections(state)].map(({ path }) => path)).toEqual(blocking);
});
