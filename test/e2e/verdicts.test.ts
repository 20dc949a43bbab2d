import { expect, test } from "@jest/globals";
import { expectTranscript, gate, Story, shell, stageFor, started, writes } from "../scenarios/scene.js";

const FLAWED = { "src/search.js": "export const search = (notes) => notes.filter(Boolean);\n" };
const FIXED = { "src/search.js": "export const search = (notes, text) => text.toLowerCase();\n" };

test("a review of an older commit reads as that, and a push neither pays for another nor writes to anyone", async () => {
  const story = await Story.onPull(await stageFor({ config: { test: "test ! -f broken" } }), "mine", FLAWED);
  await story.say("/qa");
  const afterRejection = await story.said();
  await story.push(FIXED);
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/qa": "pending" });
  expect(await story.said()).toEqual(afterRejection);

  await story.say("/qa Look at ZEBRA.");
  expect(story.stage.agentCalls()[1]?.prompt).toContain("ZEBRA");
  const afterApproval = await story.said();
  await story.push(FLAWED);
  expect(await story.checks()).toEqual({ towpath: "success", "towpath/checks": "success", "towpath/qa": "pending" });
  expect(await story.said()).toEqual(afterApproval);

  await story.push({ broken: "yes\n" });
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/checks": "failure" });
  await story.push({ broken: null });
  expect([(await story.checks()).towpath, story.roles()]).toEqual(["success", ["qa", "qa"]]);
  expectTranscript(story, "older-review");
});

test("an approval survives a clean merge of the base, and a test result does not", async () => {
  const checks = shell("checks", "test ! -f broken", { covers: "diff", commit: false, continue_on_error: true });
  const story = await started({ steps: [writes("build"), checks, gate("review", { covers: "diff" })] });
  await story.say("/approve");
  const updateBranch = async (files: Record<string, string>) => {
    await story.push(files, "admin", "main");
    await story.as("writer").pulls.updateBranch({ ...story.params, pull_number: (await story.pull()).number });
    await story.settled();
  };
  const said = await story.said();
  await updateBranch({ "harmless.txt": "yes\n" });
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/review": "success" });
  expect(await story.said()).toEqual(said);

  await updateBranch({ broken: "yes\n" });
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/checks": "failure" });
});

test("without a `test` command, nothing says that tests passed", async () => {
  const story = await started({ config: { test: null }, issue: { type: "Bug" } });
  expect(await story.last()).toContain("No tests were run.");
  expect(story.stage.agentCalls()[1]?.prompt).toMatch(/no tests were run[\s\S]*exited with code\s+null/);
  await story.say("/approve");
  expect(await story.checks()).toEqual({ towpath: "success", "towpath/qa": "success", "towpath/review": "success" });
  expectTranscript(story, "no-tests");
});
