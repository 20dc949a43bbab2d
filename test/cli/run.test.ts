import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { gate, Project, shell, trace, workflow } from "./project.js";

test("a run prints Spec Kit's outcome, and status adds its steps", async () => {
  const project = new Project({ "w.yml": workflow([trace("one"), gate("review"), trace("two")]) });
  const paused = await project.json("run", "w.yml");
  expect(paused).toEqual({
    run_id: expect.stringMatching(/^[0-9a-f]{8}$/),
    workflow_id: "test",
    status: "paused",
    current_step_id: "review",
    current_step_index: 1,
    gate: { step_id: "review", message: "Pass review?", options: ["approve", "reject"], choice: null },
  });
  const times = { created_at: expect.any(String), updated_at: expect.any(String) };
  expect(await project.json("status", paused.run_id)).toEqual({
    ...paused,
    ...times,
    steps: { one: "completed", review: "paused" },
  });
  expect(await project.json("status")).toEqual({
    runs: [{ run_id: paused.run_id, workflow_id: "test", status: "paused", updated_at: expect.any(String) }],
  });
  expect((await project.towpath("status", paused.run_id)).stdout).toContain(`towpath approve ${paused.run_id}`);
});

test("the run folder's views are current while steps run, even after a step deletes them", async () => {
  const folder = ".specify/workflows/runs/{{ context.run_id }}";
  const loop = {
    id: "loop",
    type: "do-while",
    condition: true,
    max_iterations: 3,
    steps: [shell("round", "echo x >> n; wc -l < n")],
  };
  const steps = [
    shell("wipe", `rm ${folder}/*.*`),
    loop,
    shell("peek", `cp ${folder}/state.json ${folder}/inputs.json .`),
  ];
  const project = new Project({ "w.yml": workflow(steps, { inputs: { n: { type: "number", default: 2 } } }) });
  project.env.SPECKIT_WORKFLOW_RUN_ID = "mine";
  await project.json("run", "w.yml");
  const seen = JSON.parse(project.read("state.json"));
  expect(seen).toMatchObject({ run_id: "mine", status: "running", current_step_id: "peek", current_step_index: 2 });
  expect(Object.keys(seen.step_results).sort()).toEqual(["loop", "loop:round:1", "loop:round:2", "round", "wipe"]);
  expect(seen.step_results.round.output.stdout.trim()).toBe("3");
  expect(JSON.parse(project.read("inputs.json"))).toEqual({ inputs: { n: 2 } });
  expect(parse(project.runFile("mine", "workflow.yml")).steps).toEqual(steps);
  const log = project.runFile("mine", "log.jsonl").trimEnd().split("\n");
  expect(log.slice(-3).map((line) => JSON.parse(line))).toMatchObject([
    { event: "step_started", step_id: "peek", type: "shell" },
    { event: "step_completed", step_id: "peek", status: "completed" },
    { event: "workflow_finished", status: "completed" },
  ]);
  expect((await project.towpath("run", "w.yml")).stderr).toContain('There is already a run "mine"');
});

test("state.json names the file of a large output instead of repeating it", async () => {
  const project = new Project({
    "w.yml": workflow([shell("fair", "printf %010000d 0"), shell("big", "printf %0400000d 0")]),
  });
  const { run_id } = await project.json("run", "w.yml");
  const { fair, big } = JSON.parse(project.runFile(run_id, "state.json")).step_results;
  expect(fair.output.stdout).toHaveLength(10_000);
  expect(JSON.parse(project.runFile(run_id, big.output_file)).stdout).toHaveLength(400_000);
});

test("a failed step shows its output, and the run resumes there", async () => {
  const project = new Project({ "w.yml": workflow([trace("one"), shell("check", "echo not yet >&2; test -e ok")]) });
  project.env.SPECKIT_WORKFLOW_RUN_ID = "r";
  const failed = await project.towpath("run", "w.yml");
  expect(failed.code).toBe(1);
  expect(failed.stdout).toMatch(/▸ \[one\].*▸ \[check\].*Status: failed.*not yet.*towpath resume r/s);
  project.write({ ok: "" });
  expect((await project.json("resume", "r")).status).toBe("completed");
  expect(project.trace()).toEqual(["one"]);
  expect((await project.towpath("log", "r", "--output")).stdout).toMatch(
    /check failed\n +not yet.*resumed.*run completed/s,
  );
});

test("a step that cleans the project does not lose the run", async () => {
  const project = new Project({ "w.yml": workflow([shell("clean", "git clean -fdq"), gate("review")]) }).commitAll();
  const { run_id } = await project.json("run", "w.yml");
  expect((await project.json("approve", run_id)).status).toBe("completed");
});

test("SPECIFY_INIT_DIR is the project, and the file's folder is the workflow's", async () => {
  const step = shell("where", 'echo "$PWD $SPECKIT_WORKFLOW_DIR {{ context.workflow_dir }}" > trace.txt');
  const project = new Project({ "flows/w.yml": workflow([step]), "app/keep": "" });
  project.env.SPECIFY_INIT_DIR = "app";
  await project.json("run", "flows/w.yml");
  expect(project.read("app/trace.txt")).toBe(`${["app", "flows", "flows"].map(project.path).join(" ")}\n`);
});

test("context.feature_dir follows Spec Kit's pointer as steps move it", async () => {
  const move = shell("move", `echo '{"feature_directory": "specs/002-b"}' > .specify/feature.json`);
  const steps = [trace("before", "{{ context.feature_dir }}"), move, trace("after", "{{ context.feature_dir }}")];
  const project = new Project({
    "w.yml": workflow(steps),
    ".specify/feature.json": '{"feature_directory": "specs/001-a"}',
  });
  await project.json("run", "w.yml");
  expect(project.trace()).toEqual(["specs/001-a", "specs/002-b"]);
});

test.each([
  [["aprove"], 2, "Did you mean approve?"],
  [["run"], 2, "missing required argument"],
  [["run", "nothing.yml"], 1, "nothing.yml"],
  [["run", "spekit"], 1, "speckit"],
  [["run", "w.yml", "-i", "bare"], 1, "key=value"],
  [["resume", "../x"], 1, "is not a run id"],
  [["status", "abc"], 1, "Run not found"],
])("%j is refused on stderr alone", async (args, code, message) => {
  const project = new Project({ "w.yml": workflow([trace("one")]) });
  expect(await project.towpath(...args)).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
  expect(project.has(".specify")).toBe(false);
});

test("a damaged or newer journal is refused and left as it is", async () => {
  const project = new Project({ "w.yml": workflow([gate("review")]) });
  const { run_id } = await project.json("run", "w.yml");
  const file = `.specify/workflows/runs/${run_id}/.towpath/journal/0.jsonl`;
  const journal = project.read(file);
  for (const [text, message] of [
    [journal.replace(/"format":\d+/, '"format":99'), "format 99"],
    [journal.replace('"n":2', "?"), "damaged"],
  ]) {
    project.write({ [file]: text });
    expect((await project.towpath("approve", run_id)).stderr).toContain(message);
    expect(project.read(file)).toBe(text);
  }
});

test("reading 10,000 steps leaves the space for young objects small", async () => {
  const project = new Project({
    "w.yml": workflow(Array.from({ length: 10_000 }, (_, n) => shell(`s${n}`, `echo ${n}`))),
    "spaces.cjs": 'process.on("exit", () => console.error(JSON.stringify(require("v8").getHeapSpaceStatistics())));',
  });
  project.env.NODE_OPTIONS = "--require ./spaces.cjs";
  const { code, stderr } = await project.towpath("validate", "w.yml");
  expect(code).toBe(0);
  const young = JSON.parse(stderr).find(({ space_name }) => space_name === "new_space");
  expect(young.space_size).toBeLessThanOrEqual(32 * 2 ** 20);
});
