import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { actionEvents, laneOf, offeredActions, scopeAtRest } from "../../src/engine/board.js";
import { isFinalStep, isLastGate } from "../../src/engine/gates/position.js";
import { nameJudgements } from "../../src/engine/gates/verdicts.js";
import { awaited } from "../../src/engine/state.js";
import { findVerdictInputs } from "../../src/workflow/calls.js";
import { CALLEES, stepLists } from "./random-workflow.js";
import { World } from "./world.js";

const shell = (id, run = "work", more = {}) => ({ id, type: "shell", run, ...more });
const gate = (id, more = {}) => ({ id, type: "gate", message: "Go on?", ...more });
const call = (id, workflow = "inner", more = {}) => ({ id, type: "workflow", workflow, ...more });
const twice = (id, steps) => ({ id, type: "do-while", condition: true, max_iterations: 2, steps });

/** Each callee is given as its steps. The board has the one command `/go`. */
function worldOf(steps, callees, { action, lanes }: any = {}) {
  const bodies = Object.fromEntries(Object.entries(callees).map(([id, list]) => [id, { steps: list }]));
  const actions = action ? [{ command: "go", about: "Go", ...action }] : [];
  return new World(steps, { callees: bodies, board: { actions, ...(lanes && { lanes }) } });
}

function takeAction({ run, bundle: { root } }: World, text = "") {
  for (const event of actionEvents(run.state, root, { action: root.board.actions[0], text }, "ada")) run.record(event);
}

test("`last` reads the steps of the same call only, and the caller's loop is not seen", async () => {
  const read = shell("read", "x{{ last.build.status == 'failed' }}-{{ not last.outer }}-{{ loop.round }}");
  const inner = [read, shell("build", "fail", { continue_on_error: true })];
  const steps = [shell("outer"), shell("build"), twice("loop", [call("a")]), call("b"), read];
  expect((await worldOf(steps, { inner }).finish()).scripts).toMatchObject({
    "loop:0:a:read": "xFalse-True-",
    "loop:1:a:read": "xTrue-True-",
    "b:read": "xFalse-True-",
    read: "xFalse-False-",
  });
});

test.each([
  ["skip", {}, ["a:build"]],
  ["force", { only_if: false }, ["build"]],
])("an action's %s waits for the caller's own step", async (order, more, performed) => {
  const build = shell("build", "work", more);
  const steps = [gate("first"), call("a"), build];
  const world = await worldOf(steps, { inner: [build] }, { action: { [order]: "build" } }).advance();
  takeAction(world);
  expect((await world.finish()).performed).toEqual(performed);
});

test("a goal outlives a called step of the same id", async () => {
  const steps = [gate("first"), call("a"), gate("second"), shell("build")];
  const world = await worldOf(steps, { inner: [shell("build")] }, { action: { goal: "build" } }).advance();
  takeAction(world, "Be fast");
  world.run.record({ type: "decided", path: "first", decision: { choice: "approve", by: [], via: "person" } });
  expect([...(await world.advance()).run.state.goals]).toEqual([["build", "Be fast"]]);
});

test("an action goes back to the caller's own step, and does not pass a called gate", async () => {
  const steps = [shell("build"), call("a"), gate("review")];
  const inner = [shell("build", "fail", { continue_on_error: true }), gate("review")];
  const passing = await worldOf(steps, { inner }, { action: { passes: "review" } }).advance();
  expect(offeredActions(passing.run.state, passing.bundle.root)).toEqual([]);
  expect(scopeAtRest(passing.run.state).steps.get("build")?.get("status")).toBe("completed");

  const back = await worldOf(steps, { inner }, { action: { from: "build" } }).advance();
  takeAction(back);
  expect([...back.run.state.visits.keys()]).toEqual([]);
});

const RESET = {
  steps: [call("before"), shell("build", "commit"), twice("loop", [call("after", "middle")]), gate("end")],
  callees: { inner: [shell("build", "commit")], middle: [call("deep")] },
};

test("a reset forgets all that its steps called, at any depth, and nothing of an earlier call", async () => {
  const world = await worldOf(RESET.steps, RESET.callees, { action: { from: "build", restore: true } }).advance();
  expect(world.run.state.commits).toHaveLength(4);
  takeAction(world);
  const { commits, lastWork, lastResults } = world.reopen().state;
  expect(commits).toEqual([{ key: "before:build", commit: "before:build" }]);
  expect([...lastWork.keys()]).toEqual(["before:build"]);
  expect([...lastResults.keys()]).toEqual(["before:build", "before"]);
});

test("a stored reset that names no called step still counts the commits that it left on the branch", async () => {
  const world = await worldOf(RESET.steps, RESET.callees).advance();
  const forget = ["loop", "after", "end"];
  world.run.record({ type: "acted", command: "reset", by: "ada", skip: [], force: [], forget });
  expect(world.reopen().state.commits).toHaveLength(4);
});

test.each([
  ["at a gate", gate("check", { lane: "done" }), "Work"],
  ["by a failure", shell("check", "fail", { lane: "own" }), "Blocked"],
])("a call that is stopped %s is in the calling step's lane", async (_, step, name) => {
  const lanes = { work: { name: "Work" }, blocked: { name: "Blocked" }, done: { name: "Done" } };
  const steps = [call("a", "inner", { lane: "work", blocked_lane: "blocked" })];
  const { run, bundle } = await worldOf(steps, { inner: [step] }, { lanes }).advance();
  expect(laneOf(run.state, bundle.root)?.name).toBe(name);
});

test("a called gate's check has its own id, unless that is taken", async () => {
  const inner = [gate("Review"), gate("waiver")];
  const { run, bundle } = await worldOf([call("a"), call("b"), gate("review")], { inner }).finish();
  const names = nameJudgements(run.state, bundle.root).map(([, name]) => name);
  expect(names).toEqual(["a/Review", "waiver", "b/Review", "b/waiver", "review"]);
});

test.each([
  ["before a call with a gate", [gate("g"), call("a")], false, false],
  ["before a call without one", [gate("g"), call("a", "plain")], true, false],
  ["in a call before another", [call("a"), call("b")], false, false],
  ["in a call before a step", [call("a"), shell("end")], true, false],
  ["in the last call", [shell("start"), call("a")], true, true],
])("whether a gate %s is the last gate, and the final step", async (_, steps, last, final) => {
  const { run, bundle } = await worldOf(steps, { inner: [gate("g")], plain: [shell("s")] }).advance();
  const waiting: any = awaited(run.state);
  expect([isLastGate(bundle, waiting), isFinalStep(bundle, waiting)]).toEqual([last, final]);
});

test.each([
  [{ max_concurrency: 2 }, "workflow.paths-unchecked"],
  [{ max_concurrency: 2, isolate: "worktree" }, undefined],
  [{}, undefined],
])("a call that an expression chooses, to a workflow with `paths`, in a fan-out with %j", async (more, code) => {
  const steps = [{ id: "each", type: "fan-out", items: ["middle"], step: call("a", "{{ item }}"), ...more }];
  const callees = { middle: [call("deep")], inner: [shell("s", "work", { paths: "src" })] };
  const { stop }: any = (await worldOf(steps, callees).advance()).run.state;
  expect([stop.status, stop.problem?.code]).toEqual([code ? "failed" : "completed", code]);
});

test("a run's input is a verdict if it is passed on, as it is, to a called gate", () => {
  const input = { passed: "{{ inputs.mine }}", computed: "{{ inputs.other | lower }}", plain: "{{ inputs.text }}" };
  const inner = [gate("a", { verdict_input: "passed" }), gate("b", { verdict_input: "computed" })];
  const { bundle } = worldOf([call("a", "inner", { input }), gate("g", { verdict_input: "own" })], { inner });
  expect([...findVerdictInputs(bundle)]).toEqual(["mine", "own"]);
});

test("steps whose ids are `return` and `merge` are not taken for the engine's own visits", async () => {
  const each = { id: "each", type: "fan-out", items: [1], isolate: "worktree", step: call("merge", "plain") };
  const callees = { inner: [call("return", "plain")], plain: [shell("s")] };
  const { visits } = (await worldOf([call("a"), each], callees).finish()).run.state;
  const keys = ["a:return:s", "a:return:return:", "a:return:", "each:0:merge:"].map((path) => visits.get(path)?.key);
  expect(keys).toEqual(["a:return:s", "a:return", "a", "each"]);
});

test("any steps, called and then run by the caller itself, keep their results apart", async () => {
  await fc.assert(
    fc.asyncProperty(stepLists, async (steps) => {
      const world = await new World([call("a"), ...steps], { callees: { ...CALLEES, inner: { steps } } }).finish();
      for (const { path, key, stepId } of world.run.state.visits.values())
        expect(key.startsWith("a:")).toBe(path.startsWith("a:") && stepId !== "a");
      for (const [key, { path }] of world.run.state.lastResults)
        expect(world.run.state.visits.get(path)?.key).toBe(key);
    }),
    { seed: 20_270_102, numRuns: 50 },
  );
});
