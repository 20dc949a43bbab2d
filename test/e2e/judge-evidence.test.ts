import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { JudgedProject, kiroSpec, NOTES, ONE_TASK } from "../methods/judge/judged-project.js";
import { BLANK_TITLE, nodeTest, SEARCH, specFiles } from "../playground/scripted/evidence-plays.mjs";

const TASKS = ".kiro/specs/search/tasks.md";
const REMOVE = { tests: { 1.1: SEARCH.tests["2.1"] }, stubs: SEARCH.stubs, builds: { 1: SEARCH.builds[2] } };
const FAILING = 'import test from "node:test";\ntest("old", () => { throw new Error("broken long ago"); });\n';

test("a spec is built task by task on its own branch, and its evidence outlives a squash merge", async () => {
  const project = new JudgedProject({ ...NOTES, ...specFiles("search"), "test/old.test.js": FAILING }, SEARCH);
  project.write({ "src/notes.js": "// Mine, and not committed.", "draft.txt": "Mine too." });
  const before = project.git("status", "--porcelain", "--branch");

  expect(await project.judge("task=1.1")).toMatchObject({ status: "completed" });
  expect(await project.labels()).toMatchObject({ 1: "open", 1.1: "waiting", 1.2: "open" });
  expect(await project.judge()).toMatchObject({ status: "completed" });
  const labels = {
    1: "verified",
    1.1: "verified",
    1.2: "verified",
    1.3: "optional",
    2: "verified",
    3: "regression_only",
  };
  expect(await project.labels()).toEqual(labels);
  expect(project.calls("builder").map(({ subject }) => subject)).toEqual(["1.1", "1.2", "2", "3"]);
  for (const { prompt } of project.calls()) expect(prompt).toContain("Property 1: neither function");
  expect(project.git("show", `towpath/search:${TASKS}`)).toBe(project.read(TASKS).replaceAll("[ ] ", "[x] "));
  expect(project.git("log", "towpath/search")).toMatch(/Closes-Task: 1\.1\s+Closes-Task: 1\.2\s+Closes-Task: 1\s/);
  expect(project.git("status", "--porcelain", "--branch")).toBe(before);
  expect(project.read("src/notes.js")).toBe("// Mine, and not committed.");

  project.git("checkout", "--quiet", "src/notes.js");
  project.git("merge", "--quiet", "--squash", "towpath/search");
  project.git("commit", "--quiet", "--message=Squashed");
  const clone = new Project();
  clone.git("clone", "--quiet", "--no-local", "--single-branch", project.root, ".");
  const verified = await clone.json("verify");
  expect(verified).toMatchObject({
    holds: true,
    criteria: ["1.1", "1.2", "2.1"].map((id) => ({ id, squashed: true })),
  });

  const requirements = ".kiro/specs/search/requirements.md";
  project.write({ [requirements]: project.read(requirements).replace("the other notes", "the rest") });
  project.write({ [SEARCH.tests["1.2"].file]: "" });
  expect(await project.labels()).toEqual({ ...labels, 1: "stale", 1.1: "stale", 1.2: "stale", 2: "stale" });
  expect(await project.towpath("verify", "--task", "2")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("is stale"),
  });
}, 600_000);

test("a reworded criterion is tested again, and shown red on the code from before its work", async () => {
  const project = new JudgedProject({ ...NOTES, ...ONE_TASK }, REMOVE);
  await project.judge();
  project.git("checkout", "--quiet", "towpath/own");
  project.commit(kiroSpec(["Removing a note leaves the others"], project.read(".kiro/specs/own/tasks.md")));
  expect(await project.labels()).toEqual({ 1: "stale" });
  expect(await project.judge()).toMatchObject({ status: "completed" });
  expect(await project.labels()).toEqual({ 1: "verified" });
  expect(project.git("status", "--porcelain")).toBe("");

  const path = ".kiro/specs/own/evidence.json";
  const evidence = JSON.parse(project.read(path));
  evidence.criteria["1.1"].red.commit = project.git("rev-parse", "HEAD").trim();
  project.commit({ [path]: JSON.stringify(evidence) });
  expect((await project.json("verify")).criteria).toMatchObject([
    { holds: false, fault: expect.stringContaining("recorded as red") },
  ]);
});

test("an existing tick is kept without evidence until verify checks it", async () => {
  const project = new JudgedProject(NOTES, REMOVE);
  project.commit({ ...kiroSpec(["Remove"], "- [x] 1. Remove\n  - _Requirements: 1.1_\n"), ...SEARCH.builds[2][0] });
  expect(await project.judge()).toMatchObject({ status: "completed" });
  expect(await project.labels()).toEqual({ 1: "ticked_without_evidence" });
  expect(await project.json("verify", "--task", "1")).toMatchObject({ status: "completed" });
  expect(await project.labels()).toEqual({ 1: "verified" });
  expect(project.calls().map(({ role }) => role)).toEqual(["tester"]);
});

test("an untestable criterion needs a named person's waiver, and one that no task cites is built last", async () => {
  const spec = kiroSpec(["It feels quick", "Remove"], "- [ ] 1. Polish\n  - _Requirements: 1.1_\n");
  const play = {
    ...REMOVE,
    tests: { 1.2: SEARCH.tests["2.1"] },
    untestable: { 1.1: "It is a feeling." },
    builds: { all: SEARCH.builds[2] },
  };
  const project = new JudgedProject({ ...NOTES, ...spec }, play);
  expect((await project.judge()).gate.message).toContain("It is a feeling.");
  expect((await project.choose("waive", "1.1")).gate.message).toContain("needs the criteria (of 1.1) and a reason");
  expect((await project.choose("waive", "1.2", "Why not")).gate.message).toContain("1.2 is not one of");
  expect(await project.choose("waive", "1.1:", "I tried it.")).toMatchObject({ status: "completed" });
  expect(await project.json("report")).toMatchObject({
    criteria: [{ waiver: { by: ["tester"], reason: "I tried it." } }, { state: "green" }],
    tasks: [{ done: true, label: "waived" }],
  });
});

test("a task that is skipped stays open and the run does not pass, until the judge action takes it up", async () => {
  const project = new JudgedProject({ ...NOTES, ...ONE_TASK }, { ...REMOVE, builds: {} }, { inputs: { attempts: 1 } });
  await project.judge();
  const stopped = await project.choose("skip");
  expect(stopped).toMatchObject({ status: "failed", problem: { detail: "Task 1 is set aside." } });
  expect(await project.json("act", stopped.run_id, "judge")).toMatchObject({
    status: "paused",
    gate: { message: expect.stringContaining("did not accept task 1") },
  });
});

test("parallel tasks are judged apart and again once merged, and are redone one by one if that fails", async () => {
  const spec = {
    "specs/001-two/spec.md": ["Search", "Remove"]
      .map(
        (title, index) =>
          `### User Story ${index + 1} - ${title} (Priority: P1)\n\n**Acceptance Scenarios**:\n\n1. **Given** notes, **Then** ${title}\n\n`,
      )
      .join(""),
    "specs/001-two/tasks.md": "- [ ] T001 [P] [US1] Search\n- [ ] T002 [P] [US2] Remove\n",
  };
  const own = (name, other) => ({
    [`test/${name}.test.js`]: `import { existsSync } from "node:fs";\nif (existsSync("test/${other}.test.js")) throw new Error("clash");`,
  });
  const [search, remove] = [SEARCH.builds["1.1"][0], SEARCH.builds[2][0]];
  const play = { stubs: SEARCH.stubs, tests: { "US1.1": SEARCH.tests["1.1"], "US2.1": SEARCH.tests["2.1"] } };
  const project = new JudgedProject({ ...NOTES, ...spec }, { ...play, builds: { T001: [search], T002: [remove] } });
  const clashing = { T001: [{ ...search, ...own("a", "b") }, search], T002: [{ ...remove, ...own("b", "a") }, remove] };
  const other = new JudgedProject({ ...NOTES, ...spec }, { ...play, builds: clashing });
  for (const each of [project, other]) {
    expect(await each.judge("parallel=4")).toMatchObject({ status: "completed" });
    expect(await each.labels()).toEqual({ T001: "verified", T002: "verified" });
  }
  expect(project.git("log", "--format=%s", "towpath/001-two")).toContain("Tick tasks T001, T002");
  expect(other.findings("builder")).toEqual([
    "",
    "",
    expect.stringContaining("did not before"),
    expect.stringContaining("did not before"),
  ]);
}, 600_000);

test("a request for changes has only the task that was set aside built again, not its accepted neighbour", async () => {
  const tasks = "- [ ] 1. (P) Search\n  - _Requirements: 1.1_\n- [ ] 2. (P) Remove\n  - _Requirements: 1.2_\n";
  const tests = { 1.1: SEARCH.tests["1.1"], 1.2: SEARCH.tests["2.1"] };
  const builds = { 1: [SEARCH.builds["1.1"][0]], 2: [{}, SEARCH.builds[2][0]] };
  const files = { ...NOTES, ...kiroSpec(["Search", "Remove"], tasks) };
  const project = new JudgedProject(files, { stubs: SEARCH.stubs, tests, builds }, { inputs: { attempts: 1 } });
  expect((await project.judge("parallel=2")).gate.message).toContain("did not accept task 2");
  expect(await project.json("revise", project.id, "Use filter.")).toMatchObject({ status: "completed" });
  expect(project.findings("builder").slice(2)).toEqual([expect.stringMatching(/criterion 1\.2.*said: Use filter/s)]);
  expect(await project.labels()).toEqual({ 1: "verified", 2: "verified" });
}, 600_000);

test("a bug is reproduced, confirmed once, and verified only by a fix that matters", async () => {
  const [fix] = BLANK_TITLE.builds.all;
  const gullible = (title) =>
    `if (process.getBuiltinModule("node:fs").existsSync("test/ok.txt")) return;\nassert.deepEqual(addNote([], "${title}"), []);`;
  const reproduction = nodeTest(BLANK_TITLE.tests["2.1"].name, ["addNote", "notes"], gullible(" "), gullible(""));
  const attempts = [
    { "test/ok.txt": "" },
    { "test/ok.txt": null, "src/notes.js": "export const addNote = (notes) => notes;" },
    fix,
  ];
  const project = new JudgedProject(
    { ...NOTES, ...specFiles("blank-title") },
    { tests: { ...BLANK_TITLE.tests, 2.1: reproduction }, builds: { all: attempts } },
  );

  expect((await project.judge()).gate.message).toMatch(/2\.1 \(E1\).*3\.1 \(U1\)/s);
  expect(project.calls("tester").map(({ subject }) => subject)).toEqual(["2.1 3.1"]);
  expect(project.calls("tester")[0].prompt).not.toContain("returns early");
  expect((await project.json("report")).bug).toMatchObject({ stage: "confirm" });
  expect((await project.json("revise", project.id, "Try tabs too.")).gate.message).toContain("capture the bug");
  expect(project.calls("tester")[1].prompt).toContain("Try tabs too.");

  expect(await project.json("approve", project.id)).toMatchObject({ status: "completed" });
  expect(project.calls("builder")[0].prompt).toContain("returns early");
  expect(project.findings("builder")).toEqual([
    "",
    expect.stringContaining("With the fix reverted"),
    expect.stringContaining("criterion 3.1"),
  ]);
  expect(await project.labels()).toEqual({
    1: "verified",
    2: "verified",
    2.1: "verified",
    2.2: "optional",
    3: "verified",
  });
  expect(project.git("log", "-1", "--format=%(trailers:key=Closes-Task,valueonly)", "towpath/blank-title").trim()).toBe(
    "1\n2\n2.1\n3",
  );
  expect((await project.towpath("report")).stdout).toContain("Bug: fixed and verified. Next: Merge the fix.");
  expect(await project.json("verify")).toMatchObject({ holds: true });
}, 600_000);

test("with several specs it asks, and bugfix.md alone is enough", async () => {
  const path = ".kiro/specs/blank-title/bugfix.md";
  const project = new JudgedProject({ ...NOTES, ...ONE_TASK, [path]: specFiles("blank-title")[path] }, BLANK_TITLE);
  expect((await project.judge()).questions[0].options).toEqual([".kiro/specs/blank-title", ".kiro/specs/own"]);
  await project.json("answer", project.id, "1a");
  expect(await project.json("approve", project.id)).toMatchObject({ status: "completed" });
  expect((await project.json("report", "--feature", "blank-title")).bug).toMatchObject({ stage: "verified" });
});

test("the author and the Builder get steering by its mode, with its references inlined", async () => {
  const steering = {
    ".kiro/steering/style.md": "Keep functions short. #[[file:glossary.txt:2-2]]\n",
    ".kiro/steering/release.md": "---\ninclusion: manual\n---\nSign every release.\n",
    ".kiro/steering/code.md": '---\ninclusion: fileMatch\nfileMatchPattern: "**/*.js"\n---\nExport by name.\n',
    ".kiro/steering/data.md": "---\ninclusion: auto\ndescription: Storage\n---\nNever drop a table.\n",
    "glossary.txt": "A barge is a boat.\nA note is a titled text.\n",
  };
  const project = new JudgedProject({ ...NOTES, ...ONE_TASK, ...steering }, REMOVE);
  expect(await project.judge()).toMatchObject({ status: "completed" });
  expect(project.calls()).toHaveLength(2);
  for (const { prompt } of project.calls()) {
    expect(prompt).toMatch(/Keep functions short[\s\S]*A note is a titled text/);
    expect(prompt).toMatch(/files matching \*\*\/\*\.js.*\nExport by name/);
    expect(prompt).toMatch(/the work is about: Storage.*\nNever drop a table/);
    expect(prompt).not.toMatch(/Sign every release|A barge is a boat/);
  }
});

const UNAPPROVED = { ".kiro/specs/own/spec.json": '{"approvals": {"tasks": {"approved": false}}}' };

test.each([
  ["spec.not-found", { inputs: ["feature=other"] }],
  ["spec.uncommitted", { loose: { ".kiro/specs/own/design.md": "New" } }],
  [
    "spec.uncommitted",
    { inputs: ["feature=build"], loose: { "build/specs/build/spec.md": "## Acceptance criteria\n\n1. A\n" } },
  ],
  ["kiro.unapproved", { loose: UNAPPROVED }],
  ["judge.no-such-task", { inputs: ["task=9"] }],
  ["judge.bad-setting", { inputs: ["parallel=0"] }],
  ["judge.no-test-command", { config: { test: undefined } }],
  ["judge.unknown-runner", { config: { test: "make check" } }],
  ["judge.no-report", { config: { test: "false && node --test" } }],
])("%s stops the run before any agent is called", async (code, { inputs = [], loose = {}, config }: any) => {
  const project = new JudgedProject({ ...NOTES, ...ONE_TASK }, REMOVE, config);
  project.write(loose);
  expect(await project.judge(...inputs)).toMatchObject({ status: "failed", problem: { code } });
  expect(project.calls()).toEqual([]);
});
