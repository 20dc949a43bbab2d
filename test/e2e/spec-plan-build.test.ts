import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { ROOT } from "../playground/stage.js";
import { expectTranscript, type SceneOptions, Story, stageFor, started } from "../scenarios/scene.js";

const FEATURE = "specs/001-search-notes-by-title";
const withInputs = (inputs: object, more: object = {}) => ({
  config: { workflows: { "spec-plan-build": { inputs } }, ...more },
});
const task = (options: SceneOptions = {}) => started({ ...options, issue: { labels: ["Bug"] } });
const AUTOPILOT = { auto_plan: true, auto_build: true };

test("with all five rules on, a person only starts and approves; a rejection goes back to the Builder on the way", async () => {
  const story = await started({ ...withInputs(AUTOPILOT, { merge: "when-green" }), marks: "[[builder: flaw]]" });
  expect(story.roles()).toEqual(["spec", "planner", "builder", "qa", "builder", "qa", "describe"]);
  expect(story.stage.agentCalls()[4]?.prompt).toContain("Search is case-sensitive");
  await story.say("/approve");
  expect((await story.pull()).merged_at).not.toBeNull();
  expect(story.git("show", "main:src/search.js")).toContain("toLowerCase");
  expect(await story.labels()).toContain("Closed");
  expectTranscript(story, "autopilot");
});

test("the loop stops for a person when the same findings come back, approving accepts them, and merging closes", async () => {
  const story = await task({ marks: "[[qa: reject]]" });
  expect(story.roles()).toEqual(["builder", "qa", "builder", "qa", "describe"]);
  expect(await story.labels()).toEqual(expect.arrayContaining(["Human Review", "QA Rejected"]));
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/qa": "failure" });
  await story.say("/approve");
  expect((await story.checks()).towpath).toBe("success");
  expect(await story.labels()).not.toContain("QA Rejected");
  await story.as("writer").pulls.merge({ ...story.params, pull_number: (await story.pull()).number });
  await story.settled();
  expect((await story.labels()).sort()).toEqual(["Bug", "Closed", "towpath"]);
  expectTranscript(story, "accepted-findings");
});

test("a failing check gets three rounds, cannot be approved over, and is run again on a person's fix", async () => {
  const story = await task({ marks: "[[builder: break]]" });
  expect(story.roles().filter((role) => role === "builder")).toHaveLength(3);
  expect(story.stage.agentCalls()[1]?.prompt).toMatch(/this work's to fix:\s+✗ .*finds a note by its title/);
  expect((await story.say("/approve")).reply).toContain("gate.checks-failing");

  await story.push({ "test/search.test.js": null });
  expect(await story.checks()).toMatchObject({
    "towpath/checks": "success",
    "towpath/qa": "success",
    "towpath/review": "pending",
  });
  await story.say(`/approve ${(await story.pull()).head.sha}`);
  expect((await story.checks()).towpath).toBe("success");
});

test("a spec that the Builder changes must be approved again, and the task stays in its lane", async () => {
  const story = await started({
    ...withInputs({ auto_build: true }),
    sandbox: true,
    marks: `[[builder: write ${FEATURE}/spec.md A new spec]]`,
  });
  await story.say("/approve");
  expect(await story.labels()).toContain("Human Review");
  const calls = story.roles().length;
  await story.say("/approve --keep");
  expect(story.roles()).toHaveLength(calls);
  expectTranscript(story, "changed-spec");
});

test("the Spec agent cannot change code", async () => {
  const story = await started({ sandbox: true, marks: "[[spec: write src/notes.js broken]]" });
  expect(await story.file("src/notes.js")).toContain("addNote");
  expectTranscript(story, "spec-agent-changes-code");
});

test("without `qa_after_change`, approved code goes straight back to a person, with the report marked as older", async () => {
  const story = await task(withInputs({ qa_after_change: false, auto_describe: false }));
  await story.say("/revise Add a comment.");
  expect(story.roles()).toEqual(["builder", "qa", "builder"]);
  expect(await story.labels()).toContain("Human Review");
  expect((await story.say("/run auto_qa=false", "writer", story.issue)).reactions).toEqual(["confused"]);
  await story.say("/retry auto_qa=false");
  expectTranscript(story, "no-qa-after-change");
});

test("resets restore files with a new commit, keep people's commits, and start nothing", async () => {
  const story = await started(withInputs(AUTOPILOT));
  const mine = await story.push({ "NOTES.md": "Mine.\n" });
  const calls = story.roles().length;
  await story.say("/reset implementation");
  expect([await story.file("src/search.js"), await story.file("NOTES.md")]).toEqual([undefined, "Mine."]);
  expect(await story.file(`${FEATURE}/plan.md`)).toContain("Coverage");
  expect(story.git("merge-base", mine, (await story.pull()).head.sha)).toBe(mine);
  expect(await story.labels()).toContain("Ready for Dev");

  await story.say("/reset implemntation");
  await story.say("/reset");
  expect(story.git("diff", "--name-only", "main", (await story.pull()).head.sha)).toBe("NOTES.md");
  expect(story.roles()).toHaveLength(calls);
  expectTranscript(story, "reset");
});

test("failing CI goes to the Builder with its log twice, then to a person", async () => {
  const shipped = readFileSync(`${ROOT}/action/workflows/towpath.yml`, "utf8");
  const ci = {
    name: "CI",
    on: "pull_request",
    jobs: { lint: { "runs-on": "ubuntu-latest", steps: [{ run: "echo 'search.js: bad name'; exit 1" }] } },
  };
  const files = {
    ".github/workflows/ci.yml": stringify(ci),
    ".github/workflows/towpath.yml": shipped.replace("Towpath relay]", "Towpath relay, CI]"),
  };
  const story = await task({ ...withInputs({ auto_describe: false }), files, mayFail: true });
  for (let click = 0; click < 3; click++) {
    const head_sha = (await story.pull()).head.sha;
    const { data } = await story.as("writer").actions.listWorkflowRunsForRepo({ ...story.params, head_sha });
    await story.as("writer").actions.approveWorkflowRun({
      ...story.params,
      run_id: data.workflow_runs.find(({ name }) => name === "CI")?.id as number,
    });
    await story.settled();
  }
  const builds = story.stage.agentCalls().filter(({ role }) => role === "builder");
  expect(builds.map(({ prompt }) => prompt.includes("search.js: bad name"))).toEqual([false, true, true]);
  expect(await story.last()).toContain("The agent could not fix it");
});

test("with the App too, a label on a pull request starts its workflow", async () => {
  const story = await Story.onPull(await stageFor({ app: true }), "mine", { "a.txt": "a\n" });
  await story.label("towpath:qa");
  expect([story.roles(), story.jobs().length]).toEqual([["qa"], 1]);
});

test("an overlay's gate is not passed by an action, and feedback given while a step works is kept", async () => {
  const gate = { id: "legal", type: "gate", message: "Is it lawful?" };
  const overlay = stringify({ id: "legal", extends: "spec-plan-build", edits: [{ insert_after: "plan", step: gate }] });
  const files = { ".specify/workflows/overlays/spec-plan-build/legal.yml": overlay };
  const story = await started({
    ...withInputs({ auto_plan: true, auto_describe: false }),
    files,
    marks: "[[qa: sleep 2]]",
  });
  expect((await story.say("/build")).reply).toContain("Is it lawful?");
  await story.post("/approve");
  await story.until(() => story.roles().includes("qa"));
  await story.say("/revise Mention the rope.");
  expect(story.roles()).toEqual(["spec", "planner", "builder", "qa", "builder", "qa"]);
  expect(await story.file("src/search.js")).toContain("Mention the rope.");
});
