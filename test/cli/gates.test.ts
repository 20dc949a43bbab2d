import { expect, test } from "@jest/globals";
import { gate, Project, trace, until, workflow } from "./project.js";

const TRIALS = Number(process.env.RACE_TRIALS ?? 8);

async function paused(steps, more = {}) {
  const project = new Project({ "w.yml": workflow(steps, more) });
  return { project, id: (await project.json("run", "w.yml")).run_id };
}

test("approve passes one visit of a gate in a loop", async () => {
  const loop = {
    id: "loop",
    type: "do-while",
    condition: true,
    max_iterations: 2,
    steps: [gate("review"), trace("work")],
  };
  const { project, id } = await paused([loop]);
  expect((await project.json("approve", id, "looks", "good")).gate).toMatchObject({
    step_id: "loop:review:1",
    scope_path: ["loop", "1"],
  });
  expect((await project.towpath("approve", id, "--gate", "review")).stderr).toContain("Nothing was decided");
  expect((await project.json("approve", id, "--gate", "loop:review:1")).status).toBe("completed");
  expect(project.trace()).toEqual(["work", "work"]);
  expect((await project.towpath("log", id)).stdout).toContain('decided "approve" by tester: looks good');
});

test("a gate's hints stand beside its commands, and one for no option is an error", async () => {
  const options = ["tick", "approve", "reject"];
  const { project, id } = await paused([gate("look", { options, hints: { tick: "<numbers> to tick them" } })]);
  expect((await project.towpath("status", id)).stdout).toContain(`choose ${id} tick "<numbers>"  # to tick them\n`);
  project.write({ "w.yml": workflow([gate("look", { options, hints: { tikc: "x" } })]) });
  expect((await project.towpath("validate", "w.yml")).stderr).toContain('Did you mean "tick"');
});

test("reject aborts for good, with Spec Kit's outcome", async () => {
  const { project, id } = await paused([gate("review"), trace("after")]);
  const { code, stdout } = await project.towpath("reject", id, "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { status: "aborted", gate: { step_id: "review", choice: "reject" }, error: expect.any(String) },
  ]);
  expect((await project.towpath("approve", id)).stderr).toContain("has ended");
  expect(project.trace()).toEqual([]);
});

test("choose takes an option in any case, and approve will not guess between two", async () => {
  const { project, id } = await paused([
    gate("pick", { options: ["Ship", "Hold", "abort"] }),
    trace("show", "{{ steps.pick.output.choice }}"),
  ]);
  expect((await project.towpath("approve", id)).stderr).toContain("Ship, Hold, abort");
  expect((await project.towpath("revise", id, "more")).stderr).toContain("nothing to revise");
  await project.json("choose", id, "hold");
  expect(project.trace()).toEqual(["Hold"]);
});

test("cancel ends a run", async () => {
  const { project, id } = await paused([gate("review")]);
  expect((await project.json("cancel", id)).status).toBe("aborted");
  expect(JSON.parse(project.runFile(id, "state.json")).status).toBe("aborted");
  expect((await project.towpath("resume", id)).stderr).toContain("cancelled");
});

test(`of two processes that decide one gate, exactly one wins, in ${TRIALS} trials`, async () => {
  const verdict = { verdict_input: "verdict" };
  const steps = [gate("first", verdict), trace("between"), gate("second", verdict), trace("beyond")];
  const ways = [["approve"], ["resume", "-i", "verdict=approve"]];
  for (let trial = 0; trial < TRIALS; trial++) {
    const { project, id } = await paused(steps, { inputs: { verdict: { type: "string", default: "" } } });
    const rivals = [ways[trial % 2], ways[(trial >> 1) % 2]];
    const results = await Promise.all(rivals.map((args) => project.towpath(...args, id)));
    expect(results.map(({ code }) => code).sort()).toEqual([0, 1]);
    expect(project.trace()).toEqual(["between"]);
    expect((await project.json("status", id)).gate.step_id).toBe("second");
  }
}, 600_000);

test("a decision that was sent before the next gate was reached does not land on it", async () => {
  const { project, id } = await paused([gate("first"), gate("second"), trace("beyond")]);
  const stall =
    'const fs = require("node:fs"); fs.writeFileSync("began", ""); while (!fs.existsSync("go")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);';
  project.write({ "stall.cjs": stall });
  project.env.NODE_OPTIONS = "--require ./stall.cjs";
  const slow = project.towpath("approve", id);
  project.env.NODE_OPTIONS = "";
  await until(() => project.has("began"));
  await project.json("approve", id);
  project.write({ go: "" });
  expect(await slow).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing was changed") });
  expect(project.trace()).toEqual([]);
});
