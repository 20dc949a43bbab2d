import { expect, test } from "@jest/globals";
import { planCommand } from "../../src/engine/commands.js";
import { FORMAT } from "../../src/engine/events.js";
import { Run } from "../../src/engine/run.js";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { compileBundle } from "../../src/workflow/compile.js";
import { encode, fromPlain } from "../../src/workflow/value.js";

const document = encode(
  fromPlain({
    workflow: { id: "own", name: "Own" },
    board: {
      actions: [
        { command: "skip review", about: "Go on without a review", passes: "look", skip: ["review"] },
        { command: "again", about: "Build again", from: "build" },
      ],
    },
    steps: [
      { id: "build", type: "prompt", prompt: "Build." },
      { id: "look", type: "gate", message: "Good?" },
      { id: "review", type: "prompt", prompt: "Review." },
    ],
  }),
);
const source = { root: { id: "own", name: "Own", dir: ".", document }, callees: [], customSteps: {} };
const { root } = compileBundle(source, STEP_TYPES);

const enter = (path, stepType) => ({ type: "entered", path, stepId: path, stepType, label: path });
const finish = (path, more = {}) => ({ type: "finished", path, result: { status: "completed", output: {}, ...more } });
const stop = (status, code?, path?) => ({ type: "stopped", status, path, problem: { code, message: "", next: "" } });
const ask = (path, request) => [
  { type: "asked", path, request },
  { type: "stopped", status: "waiting", path },
];
const gate = { kind: "gate", options: ["approve", "reject"], onReject: "abort", rework: "build", covers: "diff" };
const building = [enter("build", "prompt")];
const built = [...building, finish("build")];
const atGate = [...built, enter("look", "gate"), ...ask("look", gate)];
const failedCheck = [enter("check", "shell"), finish("check", { status: "failed", tolerated: true, covers: "diff" })];
const spent = { calls: 2, seconds: 0, inputTokens: 0, outputTokens: 0, cost: 0, unpriced: 0 };

const STATES = {
  working: building,
  "at a gate": atGate,
  "at a gate after a failed check": [...built, ...failedCheck, enter("look", "gate"), ...ask("look", gate)],
  asking: [...building, ...ask("build", { kind: "questions", questions: [{ text: "Which?", options: [] }] })],
  failed: [...building, finish("build", { status: "failed" }), stop("failed", "agent.failed", "build")],
  paused: [...building, stop("paused", "run.paused")],
  "over budget": [...building, { type: "spent", path: "build", usage: spent }, stop("paused", "budget.calls")],
  "at a loop's limit after a failed check": [
    ...failedCheck,
    enter("loop:3", "round"),
    stop("paused", "loop.limit", "loop:3"),
  ],
  completed: [...atGate, finish("look", { verdict: "approve" }), { type: "stopped", status: "completed" }],
  cancelled: [...building, stop("cancelled", "run.cancelled")],
};

function runThatIs(name) {
  const journal = { read: () => [], append: (event) => ({ ...event, at: "2030-01-01T00:00:00Z" }) };
  const empty = { inputs: {}, typed: [], untrusted: [], roots: {}, config: {} };
  const run = Run.start(journal, { type: "started", format: FORMAT, runId: "r", workflow: source, ...empty });
  for (const event of STATES[name]) run.record(event);
  return run;
}

const decide = (verb, text = "", more = {}) => ({ kind: "decide", intent: { verb }, text, ...more });
const act = (text, more = {}) => ({ kind: "act", text, spell: (command) => command, ...more });
const budget = (calls) => ({ kind: "budget", caps: { calls }, configured: { cost: 9, calls: 2, minutes: 9 } });
const retry = { kind: "retry", inputs: new Map(), config: {} };
const plan = (run, command, by = ["ann"]): any => planCommand(run.state, root, command, { by, commit: "abc" });

test.each([
  ["at a gate", decide("approve"), ["decided"]],
  ["at a gate", decide("reject"), ["decided"]],
  ["at a gate", decide("revise", "Shorter"), ["rewound"]],
  ["at a gate", decide("revise"), "gate.reason-missing"],
  ["at a gate", act("skip review"), ["acted", "decided"]],
  ["at a gate", act("again"), ["acted", "rewound"]],
  ["at a gate", act("other"), "action.not-offered"],
  ["at a gate", { kind: "answer", text: "This" }, "not now"],
  ["at a gate", { kind: "pause" }, ["stopped"]],
  ["at a gate after a failed check", decide("approve"), "gate.checks-failing"],
  ["at a gate after a failed check", act("skip review"), "gate.checks-failing"],
  ["at a gate after a failed check", { kind: "override", reason: "Known" }, ["decided"]],
  ["at a gate after a failed check", retry, ["resumed", "reopened"]],
  ["working", decide("approve"), "not now"],
  ["working", decide("revise", "Shorter"), "not now"],
  ["working", { kind: "override", reason: "Known" }, "not now"],
  ["working", { kind: "cancel", because: "of this" }, ["stopped"]],
  ["asking", { kind: "answer", text: "This" }, ["answered"]],
  ["asking", { kind: "answer", text: "" }, "answer.unclear"],
  ["asking", decide("approve"), "not now"],
  ["failed", decide("revise", "Shorter"), ["rewound"]],
  ["failed", { ...retry, budget: { calls: 5 } }, ["budgeted", "resumed"]],
  ["failed", { kind: "continue" }, "not now"],
  ["failed", { kind: "pause" }, "not now"],
  ["paused", { kind: "continue" }, ["resumed"]],
  ["paused", budget(5), ["budgeted"]],
  ["over budget", budget(5), ["budgeted", "resumed"]],
  ["over budget", budget(1), ["budgeted"]],
  ["completed", decide("revise", "Shorter"), ["rewound"]],
  ["completed", act("again"), ["acted", "rewound"]],
  ["completed", decide("reject"), ["stopped"]],
  ["cancelled", act("again"), "not now"],
  ["cancelled", decide("revise", "Shorter"), "not now"],
  ["cancelled", { kind: "cancel", because: "of this" }, "not now"],
])("a run that is %s takes %j as %j", (name, command, expected) => {
  const run = runThatIs(name);
  const before = structuredClone(run.state);
  const result = plan(run, command);
  expect(result?.events?.map(({ type }) => type) ?? result?.problem.code ?? "not now").toEqual(expected);
  expect(structuredClone(run.state)).toEqual(before);
});

test("an action that passes a gate is held to that gate, and its decision has the words, the voters and the commit", () => {
  expect(plan(runThatIs("at a gate"), act("skip review it is small"), ["ann", "bob"])).toMatchObject({
    gate: { path: "look" },
    passesWith: "approve",
    events: [{ by: "bob", skip: ["review"] }, { decision: { by: ["ann", "bob"], text: "it is small", commit: "abc" } }],
  });
});

test.each([
  ["the end", [{ type: "stopped", status: "completed" }]],
  ["a failed check", [enter("check", "shell"), finish("check", { status: "failed" }), stop("failed", "x", "check")]],
])("a revision after %s goes to the agent that wrote code after the last gate", (_, events) => {
  const run = runThatIs("at a gate");
  const decided = { type: "decided", path: "look", decision: { choice: "approve", by: ["ann"], via: "person" } };
  const worked = { type: "worked", path: "code", work: { changed: ["a.js"] } };
  const later: any[] = [decided, finish("look"), enter("code", "prompt"), worked, finish("code"), ...events];
  for (const event of later) run.record(event);
  expect(plan(run, decide("revise", "Shorter")).events).toMatchObject([{ type: "rewound", path: "code" }]);
});

test("a rejection passes nothing, and a revision after the end is held to the last gate's rules", () => {
  expect(plan(runThatIs("at a gate"), decide("reject")).passesWith).toBeUndefined();
  expect(plan(runThatIs("completed"), decide("revise", "Shorter")).gate.path).toBe("look");
});

test.each([decide("revise", "Shorter", { fresh: true }), act("again --fresh"), act("again", { fresh: true })])(
  "%j asks for a new session",
  (command) => {
    expect(plan(runThatIs("at a gate"), command).events.at(-1).feedback.fresh).toBe(true);
  },
);

test("a retry at a loop's limit grants the round, even with a failed check to run again", () => {
  const run = runThatIs("at a loop's limit after a failed check");
  for (const event of plan(run, retry).events) run.record(event);
  expect(run.state.visits.get("loop:3")?.granted).toBe(true);
});
