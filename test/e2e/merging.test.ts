import { describe, expect, test } from "@jest/globals";
import { expectTranscript, gate, MODES, type Story, scene, shell, started, writes } from "../scenarios/scene.js";

const MERGING = { steps: [writes("build"), gate("review")], config: { merge: "when-green" } };
const isMerged = async (story: Story) => (await story.pull()).merged_at !== null;

async function report(story: Story, context: string, state: "pending" | "success", commit?: string) {
  const sha = commit ?? (await story.pull()).head.sha;
  await story.as("admin").repos.createCommitStatus({ ...story.params, sha, context, state });
  await story.settled();
}

async function requireCheck(story: Story, context: string) {
  await story.as("admin").repos.createRepoRuleset({
    ...story.params,
    name: "CI",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    rules: [
      {
        type: "required_status_checks",
        parameters: { strict_required_status_checks_policy: false, required_status_checks: [{ context }] },
      },
    ],
  });
}

describe.each(MODES)("$mode", ({ app }) => {
  test("`when-green` waits for the checks of the commit before, and the last one's status wakes the run", async () => {
    const story = await started({ ...MERGING, app });
    // Nothing shows so far that this repository has CI.
    expect(await story.last()).not.toContain("CI has not run");
    const first = (await story.pull()).head.sha;
    await report(story, "lint", "success");
    await report(story, "tests", "success");
    await story.push({ "more.txt": "more\n" });
    await story.say(`/approve ${(await story.pull()).head.sha}`);
    expect(await story.last()).toContain("waits for `lint`, `tests`");

    const [jobs, said] = [story.jobs().length, await story.said()];
    await report(story, "lint", "pending");
    await report(story, "towpath/other", "success");
    await report(story, "deploy", "success", story.git("rev-parse", "main"));
    await report(story, "lint", "success", first);
    expect(story.jobs()).toHaveLength(jobs);
    await report(story, "tests", "pending");
    await report(story, "lint", "success");
    expect([await isMerged(story), await story.said()]).toEqual([false, said]);
    await report(story, "tests", "success");
    expect(await isMerged(story)).toBe(true);
  });
});

test("`when-green` waits for a check that reports on the base", async () => {
  const story = await scene(MERGING);
  await report(story, "ci", "success", story.git("rev-parse", "main"));
  await story.label();
  await story.say("/approve");
  expect(await isMerged(story)).toBe(false);
  await report(story, "ci", "success");
  expect(await isMerged(story)).toBe(true);
});

test("`when-green` waits for a required check that has never reported, though another has passed", async () => {
  const story = await started(MERGING);
  await requireCheck(story, "ci");
  await report(story, "lint", "success");
  expect((await story.say("/approve")).reply).toContain("waits for `ci`");
  expect(await isMerged(story)).toBe(false);
  await report(story, "ci", "success");
  expect(await isMerged(story)).toBe(true);
});

test("`when-green` says once that its push started no workflow, and does not merge", async () => {
  const ci =
    "name: CI\non: {push: {branches: ['towpath/**']}}\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n";
  const story = await started({ ...MERGING, files: { ".github/workflows/ci.yml": ci } });
  await story.say("/approve");
  await story.say("/retry");
  expect(await isMerged(story)).toBe(false);
  expectTranscript(story, "push-starts-no-ci");
});

test("`when-green` leaves a commit that nothing has tested to a person", async () => {
  const story = await started(MERGING);
  expect((await story.say("/approve")).reply).toMatch(/has no CI, and the run tested nothing.*No tests were run/s);
  const statuses = story.stage.repo.statuses.get((await story.pull()).head.sha);
  expect(statuses?.find(({ context }) => context === "towpath")?.description).toBe("Finished, but no tests were run");
  expect(await isMerged(story)).toBe(false);
});

test("`/pause`, and a review that requests changes, each hold a pending merge back until they are lifted", async () => {
  const story = await started(MERGING);
  await story.review("REQUEST_CHANGES", "writer2", { body: "Say more." });
  await report(story, "ci", "pending");
  story.skip(120);
  expect((await story.say("/approve")).reply).toContain("a review by `writer2` requests changes");
  expect((await story.say("/pause", "admin")).reply).toContain("`/continue` carries on. Nothing is merged until then.");
  await report(story, "ci", "success");
  expect([await isMerged(story), (await story.checks()).towpath]).toEqual([false, "pending"]);
  await story.say("/continue");
  expect([await isMerged(story), (await story.checks()).towpath]).toEqual([false, "success"]);
  await story.review("APPROVE", "writer2");
  expect(await isMerged(story)).toBe(true);
  expect((await story.say("/pause", "admin")).reply).toContain("The run has finished");
});

test("a request for changes, `/pause` and `/cancel` each switch auto-merge off", async () => {
  const steps = [shell("build", "echo text > a.md")];
  const story = await started({ steps, config: { merge: "auto" }, settings: { allowAutoMerge: true } });
  await requireCheck(story, "ci");
  const isOn = async () => (await story.pull()).auto_merge !== null;
  const seen: boolean[] = [];
  for (const move of [
    () => story.say("/retry"),
    () => story.review("REQUEST_CHANGES", "writer2", { body: "No." }),
    () => story.review("APPROVE", "writer2"),
    () => story.say("/pause"),
    () => story.say("/continue"),
    () => story.say("/cancel"),
  ]) {
    await move();
    seen.push(await isOn());
  }
  expect(seen).toEqual([true, false, true, false, true, false]);
  expect(await story.last()).toMatch(/will not be merged.*`\/run own` starts a new run/s);
  await report(story, "ci", "success");
  expect(await isMerged(story)).toBe(false);
});
