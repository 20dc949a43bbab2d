import { describe, expect, test } from "@jest/globals";
import { expectTranscript, gate, MODES, type Story, scene, started, writes } from "../scenarios/scene.js";

const MERGING = { steps: [writes("build"), gate("review")], config: { merge: "when-green" } };
const isMerged = async (story: Story) => (await story.pull()).merged_at !== null;

async function report(story: Story, context: string, state: "pending" | "success", commit?: string) {
  const sha = commit ?? (await story.pull()).head.sha;
  await story.as("admin").repos.createCommitStatus({ ...story.params, sha, context, state });
  await story.settled();
}

describe.each(MODES)("$mode", ({ app }) => {
  test("`when-green` waits for the checks of the commit before, and the last one's status wakes the run", async () => {
    const story = await started({ ...MERGING, app });
    expect(await story.last()).toContain("CI has not run on this commit");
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
  expect((await story.say("/approve")).reply).toContain("has no CI, and the run tested nothing");
  expect(await isMerged(story)).toBe(false);
});
