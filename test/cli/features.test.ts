import { resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { gate, Project, shell, trace, workflow } from "./project.js";

const installed = (id, steps, more = {}) => ({ [`.specify/workflows/${id}/workflow.yml`]: workflow(steps, more, id) });
const call = (id, more = {}) => ({ id: "call", type: "workflow", workflow: id, ...more });

test("a called workflow sees only its inputs, pauses at its gate, and returns its outputs", async () => {
  const inner = installed(
    "inner",
    [gate("check"), shell("greet", 'printf "{{ inputs.who | upper }}{{ inputs.secret }}"')],
    {
      inputs: { who: { type: "string" } },
      outputs: { greeting: { value: "{{ steps.greet.output.stdout }}" } },
    },
  );
  const steps = [
    call("inner", { input: { who: "ada" } }),
    trace("show", "{{ steps.call.output.greeting }} {{ steps.call.output.status }}"),
  ];
  const project = new Project({ ...inner, "w.yml": workflow(steps, { inputs: { secret: { default: "s" } } }) });
  const { run_id, gate: waiting, workflow_scopes } = await project.json("run", "w.yml");
  expect([waiting.scope_path, workflow_scopes]).toEqual([["call"], [{ scope_path: ["call"], workflow_id: "inner" }]]);
  expect((await project.json("definition", run_id)).workflow_scopes[0].definition.workflow.id).toBe("inner");
  await project.json("approve", run_id);
  expect(project.trace()).toEqual(["ADA completed"]);
});

test("env, strict, slots and the newer filters work together", async () => {
  const env = { WORDS: "{{ inputs.text | split(' ') | to_json }}", LONG: "is {{ (inputs.text | length) > 3 }}" };
  const steps = [
    shell("show", 'echo "$WORDS $LONG" > trace.txt', { strict: true, env }),
    { id: "extra", type: "slot", name: "Extra" },
  ];
  const project = new Project({ "w.yml": workflow(steps, { inputs: { text: {} } }) });
  const { run_id } = await project.json("run", "w.yml", "-i", "text=a $(b)");
  expect(project.trace()).toEqual(['["a", "$(b)"] is True']);
  expect((await project.json("status", run_id)).steps.extra).toBe("skipped");
});

test("a step can write to /dev/stdout and /dev/stderr", async () => {
  const steps = [
    shell("print", "printf a > /dev/stdout; printf b > /dev/stderr"),
    trace("show", "{{ steps.print.output.stdout }}{{ steps.print.output.stderr }}"),
  ];
  const project = new Project({ "w.yml": workflow(steps) });
  await project.json("run", "w.yml");
  expect(project.trace()).toEqual(["ab"]);
});

test("the github step adds a missing label through gh", async () => {
  const label = (id, name) => ({
    id,
    type: "github",
    operation: "add-label",
    repository: "o/r",
    target: "issue",
    number: 7,
    label: name,
  });
  const steps = [
    label("old", "Bug"),
    label("new", "ready"),
    trace("show", "{{ steps.old.output.added }} {{ steps.new.output.added }}"),
  ];
  const project = new Project({
    "w.yml": workflow(steps),
    "bin/gh": '#!/bin/sh\ncase "$*" in *POST*) echo "$*" >> trace.txt;; *) echo bug;; esac',
  });
  project.env.PATH = project.path("bin");
  await project.json("run", "w.yml");
  expect(project.trace()).toEqual([
    "api repos/o/r/issues/7/labels --method POST --raw-field labels[]=ready",
    "False True",
  ]);
});

test("the init step says how to install specify, then calls it with Spec Kit's arguments", async () => {
  const init = { id: "init", type: "init", here: true, force: true, integration: "claude", script: "sh" };
  const project = new Project({ "w.yml": workflow([init, trace("show", "{{ steps.init.output.stdout }}")]) });
  project.env.PATH = project.path("bin");
  const { run_id, problem } = await project.json("run", "w.yml");
  expect(problem.next).toContain("uv tool install specify-cli");
  project.write({ "bin/specify": '#!/bin/sh\nprintf "%s" "$*"' });
  await project.json("resume", run_id);
  expect(project.trace()).toEqual(["init --here --integration claude --script sh --ignore-agent-tools --force"]);

  project.write({ "w.yml": workflow([{ ...init, force: false }]) });
  expect((await project.json("run", "w.yml")).error).toContain("is not empty");
});

test("isolated items work apart, pause apart, and are merged in order", async () => {
  const work = [shell("work", 'ls > "seen-{{ item }}"; echo "{{ item }}" >> shared'), gate("check")];
  const step = { id: "item", type: "switch", expression: "x", cases: { x: work } };
  const each = { id: "each", type: "fan-out", items: ["a", "b"], max_concurrency: 2, isolate: "worktree", step };
  const project = new Project({ "w.yml": workflow([each]), shared: "start\n" }).commitAll();
  let outcome = await project.json("run", "w.yml");
  expect(project.has("seen-a")).toBe(false);
  while (outcome.status === "paused") outcome = await project.json("approve", outcome.run_id);
  expect(outcome.status).toBe("completed");
  expect(project.read("seen-a")).not.toContain("seen-b");
  expect(project.read("shared")).toBe("start\na\nb\n");
});

test("the example step type runs from TypeScript, in the example workflow", async () => {
  const project = new Project({ "tasks.md": "- [x] one\r\n- [ ] two; rm x\r\n* [ ] three\r\n" });
  expect((await project.towpath("step", "add", resolve("examples/steps/checklist"))).code).toBe(0);
  expect((await project.json("run", resolve("examples/open-tasks.yml"))).status).toBe("completed");
  expect(project.read("open-tasks.txt")).toBe("two; rm x\nthree\n");
  project.write({ "w.yml": workflow([{ id: "all", type: "checklist", file: "tasks.md", require_done: true }]) });
  expect((await project.json("run", "w.yml")).error).toContain("still has open items");
});

test.each([
  [
    'export default (c, x) => { console.log("noise"); return { output: { said: c.text + x.stepId } } }',
    "completed",
    "hi and own",
  ],
  ['export default () => { throw new Error("no luck") }', "failed", "no luck"],
  ["export default () => ({ said: 1 })", "failed", "did not return a valid result"],
  ["export default () => new Promise(() => setInterval(() => {}, 50))", "failed", "did not end within"],
])("the custom step %s ends as %s", async (code, status, text) => {
  const own = { id: "own", type: "mine", text: "{{ 'hi' }} and ", timeout: code.includes("setInterval") ? 0.3 : 60 };
  const project = new Project({
    ".specify/workflows/steps/mine/step.yml": "step: {type_key: mine}",
    ".specify/workflows/steps/mine/index.mjs": code,
    "w.yml": workflow([own, trace("show", "{{ steps.own.output.said }}")]),
  });
  const outcome = await project.json("run", "w.yml");
  expect([outcome.status, outcome.error ?? project.trace()[0]]).toEqual([status, expect.stringContaining(text)]);
});

const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

test.each([
  ["an alias bomb", { "w.yml": `a0: &a0 x\n${bomb}\n${workflow([trace("one")])}` }, /limit/],
  ["deep nesting", { "w.yml": `x: ${"[".repeat(50_000)}` }, /limit of \d+ levels/],
  ["a huge file", { "w.yml": `#${" ".repeat(20_000_000)}` }, /limit of \d+ MiB/],
  ["endless output", { "w.yml": workflow([shell("flood", "yes")]) }, /limit of 32 MiB/],
  [
    "a cycle of workflows",
    { "w.yml": workflow([call("a")]), ...installed("a", [call("b")]), ...installed("b", [call("a")]) },
    /a → b → a/,
  ],
])("%s is refused with the limit named", async (_name, files, message) => {
  const { code, stdout, stderr } = await new Project(files).towpath("run", "w.yml");
  expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(message)]);
});
