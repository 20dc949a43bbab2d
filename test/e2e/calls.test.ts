import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { nodeTest, SEARCH } from "../playground/scripted/evidence-plays.mjs";
import { expectTranscript, gate, scene, shell, started, workflowFile } from "../scenarios/scene.js";

test("a reset takes back a called workflow's commits, and a called gate has a check of its own", async () => {
  const own = {
    workflow: { id: "own", name: "Own" },
    board: { actions: [{ command: "reset", about: "Start over", from: "start", force: "start", restore: true }] },
    steps: [
      shell("write", "echo kept > kept.txt"),
      gate("start", { only_if: false }),
      { id: "part", type: "workflow", workflow: "part" },
      gate("review"),
    ],
  };
  const story = await started({
    config: { workflow: "own" },
    files: {
      ".specify/workflows/own/workflow.yml": stringify(own),
      ...workflowFile("part", [shell("write", "echo called > called.txt"), gate("review")]),
    },
  });
  expect(await story.file("called.txt")).toContain("called");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/part/review": "pending" });

  await story.say("/reset");
  expect(await story.file("called.txt")).toBeUndefined();
  expect(await story.file("kept.txt")).toContain("kept");
});

test("an input that is passed on to a called gate decides it", async () => {
  const story = await started({
    steps: [{ id: "part", type: "workflow", workflow: "part", input: { choice: "{{ inputs.verdict }}" } }],
    inputs: { verdict: { default: "" } },
    files: workflowFile("part", [gate("review", { verdict_input: "choice" })], { choice: { default: "" } }),
  });
  await story.say("/retry verdict=approve");
  expect((await story.comments()).map(({ body }) => body).join()).toContain("Approved by");
});

test("`/reset implementation` takes back a build under the judge, which can then be done again", async () => {
  const finds = (count) => `assert.equal(search(Array(${count}).fill({ title: "a" }), "")?.length, ${count});`;
  const all = nodeTest("finds all", ["search", "search"], finds(2), finds(3));
  const tests = { AC1: SEARCH.tests["1.1"], AC2: SEARCH.tests["1.2"], AC3: all };
  const inputs = { evidence: true, auto_plan: true, auto_qa: false, auto_describe: false };
  const story = await scene({ config: { workflows: { "spec-plan-build": { inputs } } } });
  const play = { tests, stubs: SEARCH.stubs, builds: { all: SEARCH.builds["1.2"] } };
  writeFileSync(join(story.stage.folder, "play.json"), JSON.stringify(play));
  await story.label();
  const branch = story.git("for-each-ref", "--format=%(refname)", "refs/heads/towpath/");
  const planned = story.git("rev-parse", branch);

  await story.say("/approve");
  expect(await story.file(all.file)).toContain("finds all");
  await story.say("/reset implementation");
  expect(story.git("diff", "--name-only", planned, branch)).toBe("");

  await story.say("/approve");
  expect(await story.checks()).toMatchObject({ "towpath/evidence": "success", "towpath/review": "pending" });
}, 600_000);

test("a gate in an isolated item shows the item's files, and holds for them once they are merged", async () => {
  const piece = [shell("write", "echo one > a.txt"), gate("review", { covers: "a.txt", show_file: "a.txt" })];
  const step = { id: "part", type: "workflow", workflow: "part" };
  const story = await started({
    steps: [{ id: "each", type: "fan-out", items: ["a"], isolate: "worktree", step }],
    files: workflowFile("part", piece),
  });
  expect(await story.last()).toMatch(/Not on the branch yet: \[`a.txt`\].*\none\n/s);
  await story.say("/approve");
  expect((await story.checks()).towpath).toBe("success");
  await story.push({ "a.txt": "changed" });
  await story.say("/status");
  expect((await story.checks()).towpath).toBe("pending");
  expectTranscript(story, "gate-in-worktree");
});
