import { expect, test } from "@jest/globals";
import { gate, Project, shell, trace, workflow } from "./project.js";

const VERDICT = { inputs: { verdict: { type: "string", default: "" } } };
const decided = (id, more = {}) => gate(id, { verdict_input: "verdict", ...more });

test("a mistyped verdict fails the run even under continue_on_error, and a used one is readable but spent", async () => {
  const steps = [
    decided("first", { options: ["Ship", "reject"], continue_on_error: true }),
    trace("show", "{{ steps.first.output.choice }} {{ inputs.verdict }}"),
    decided("second", { options: ["Ship", "reject"] }),
  ];
  const project = new Project({ "w.yml": workflow(steps, VERDICT) });
  const { run_id, status, error } = await project.json("run", "w.yml", "-i", "verdict=shpi");
  expect([status, error, project.trace()]).toEqual(["failed", expect.stringContaining("shpi"), []]);
  expect((await project.json("resume", run_id, "-i", "verdict=ship")).gate.step_id).toBe("second");
  expect(project.trace()).toEqual(["Ship ship"]);
  expect((await project.json("resume", run_id, "-i", "verdict=ship")).status).toBe("completed");
});

test.each(["Reject", "ABORT"])("the option %s is a rejection", async (option) => {
  const project = new Project({ "w.yml": workflow([decided("review", { options: ["go", option] })], VERDICT) });
  expect(await project.json("run", "w.yml", "-i", `verdict=${option.toLowerCase()}`)).toMatchObject({
    status: "aborted",
    gate: { choice: option },
  });
});

test("concurrent items share the folder, but see only their own outputs", async () => {
  const steps = [
    shell("say", "printf {{ item }}"),
    shell("meet", "touch {{ item }}; until [ -e a ] && [ -e b ]; do sleep 0.01; done", { timeout: 20 }),
    trace("show", "{{ item }} {{ steps.say.output.stdout }}"),
  ];
  const step = { id: "item", type: "switch", expression: "x", cases: { x: steps } };
  const project = new Project({
    "w.yml": workflow([{ id: "each", type: "fan-out", items: ["a", "b"], max_concurrency: 2, step }]),
  });
  await project.json("run", "w.yml");
  expect(project.trace().sort()).toEqual(["a a", "b b"]);
});

test("a date is its text, a list may end in a comma, 16 MiB of output is kept, and requires is only reported", async () => {
  const steps = [
    shell("flood", "head -c 16777216 /dev/zero | tr '\\0' x"),
    trace("show", "{{ inputs.day }} {{ [1, 2,] }} {{ steps.flood.output.stdout | length }}"),
  ];
  const more = 'requires: {speckit_version: ">=99"}\ninputs: {day: {default: 2024-01-05}}\n';
  const project = new Project({ "w.yml": workflow(steps) + more });
  const { stdout, stderr } = await project.towpath("run", "w.yml");
  expect(stdout + stderr).toContain("Written for Spec Kit >=99.");
  expect(project.trace()).toEqual(["2024-01-05 [1, 2] 16777216"]);
});

test("an unparsable block and a Python step are refused before anything runs", async () => {
  const project = new Project({
    ".specify/workflows/steps/snake/step.yml": "step: {type_key: snake}",
    ".specify/workflows/steps/snake/__init__.py": "pass",
    "w.yml": workflow([trace("one"), trace("sum", "{{ 1 + 1 }}"), { id: "own", type: "snake" }]),
  });
  expect(await project.towpath("run", "w.yml")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/\{\{ 1 \+ 1 \}\}.*Python/s),
  });
  expect(project.trace()).toEqual([]);
});

test("a strict step with a value in its script is refused before anything runs", async () => {
  const project = new Project({ "w.yml": workflow([trace("one"), shell("two", "echo {{ 2 }}", { strict: true })]) });
  expect(await project.towpath("run", "w.yml")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"strict" forbids'),
  });
  expect(project.trace()).toEqual([]);
});
