import { describe, expect, test } from "@jest/globals";
import { expectTranscript, MODES, Story, stageFor, started } from "../scenarios/scene.js";

const ci = (on: string) => ({
  ".github/workflows/ci.yml": `name: CI\non: ${on}\njobs: {test: {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v7}, {run: node --test --test-reporter=tap}]}}\n`,
});
const ON_PULLS = ci("{pull_request: , push: {branches: [main]}}");
// The command would fail, were it run. The jobs that fail are CI's.
const OPTIONS = { mayFail: true, config: { checks: "ci", test: "exit 1" }, issue: { labels: ["bug"] } };
const builds = (story: Story) => story.stage.agentCalls().filter(({ prompt }) => prompt.includes("Build this change"));

async function approveWorkflows(story: Story) {
  const { actions } = story.as("writer");
  const head_sha = (await story.pull()).head.sha;
  const { data } = await actions.listWorkflowRunsForRepo({ ...story.params, head_sha, status: "action_required" });
  for (const { id } of data.workflow_runs) await actions.approveWorkflowRun({ ...story.params, run_id: id });
  await story.settled();
}

describe.each(MODES)("$mode", ({ app }) => {
  test("CI's failure goes to the Builder with its log, and its pass is the check", async () => {
    const marks = "[[builder: break unless src/search.js]]";
    const story = await started({ ...OPTIONS, files: ON_PULLS, marks, app });
    if (!app) {
      expect([story.roles(), (await story.checks()).towpath]).toEqual([["builder"], "pending"]);
      await approveWorkflows(story);
      // The commit that CI has checked stays the head, however the base moves.
      await story.push({ "other.txt": "other\n" }, "admin", "main");
      await approveWorkflows(story);
      expectTranscript(story, "approved-twice");
    }
    expect(builds(story)).toHaveLength(2);
    expect(builds(story)[1]?.prompt).toMatch(/✗ finds a note by its title\n[\s\S]*1 !== 2[\s\S]*whole output is in/);
    expect(await story.checks()).toMatchObject({ "towpath/checks": "success", "towpath/review": "pending" });
  });

  test("CI's end wakes a review of a person's pull request", async () => {
    const stage = await stageFor({ ...OPTIONS, files: ON_PULLS, app });
    const story = await Story.onPull(stage, "mine", { "src/search.js": "// toLowerCase\n" });
    await story.say("/qa");
    const { faults } = stage.github;
    const sha = (await story.pull()).head.sha;
    await story.as("admin").repos.createCommitStatus({ ...story.params, sha, context: "slow", state: "success" });
    const next = await story.push({ "more.txt": "more\n" });
    expect(await story.status()).toContain("waiting for CI");
    faults.holdEvents();
    await story.as("admin").repos.createCommitStatus({ ...story.params, sha: next, context: "slow", state: "success" });
    const { data } = await story.as("admin").actions.listWorkflowRunsForRepo({ ...story.params, head_sha: next });
    const run_id = data.workflow_runs.find(({ name }) => name === "CI")?.id as number;
    faults.release(() => []);
    await story.as("admin").actions.reRunWorkflow({ ...story.params, run_id });
    await story.settled();
    expect((await story.checks())["towpath/checks"]).toBe("success");
  });
});

test("another check's pass does not stand for a workflow that Towpath's push did not start", async () => {
  const story = await started({ ...OPTIONS, files: ci("push") });
  expect(await story.last()).toContain("push a commit of your own");
  const sha = (await story.pull()).head.sha;
  await story.as("admin").repos.createCommitStatus({ ...story.params, sha, context: "licence", state: "success" });
  await story.settled();
  await story.say("/continue");
  expect([story.roles(), (await story.checks()).towpath]).toEqual([["builder"], "pending"]);
});

describe.each(["ci", "test"])("with `checks: %s`", (checks) => {
  test("a test that fails in the base's CI too is not sent to the Builder", async () => {
    const old = 'import test from "node:test";\ntest("converts time zones", () => { throw new Error("no"); });\n';
    const story = await started({ ...OPTIONS, config: { checks, test: "true" }, files: ON_PULLS });
    await story.say("/cancel");
    await story.push({ "test/old.test.js": old }, "admin", "main");
    await story.say("/run", "writer", story.issue);
    await approveWorkflows(story);
    expect(builds(story)).toHaveLength(2);
    expect([await story.last(), await story.status()].join()).toMatch(/on the base[\s\S]*`converts time zones`/);
    await story.say("/approve");
    expect((await story.checks()).towpath).toBe("success");
  });
});
