import { expect, test } from "@jest/globals";
import { playMainStory } from "../scenarios/main-story.js";
import { expectTranscript, gate, Story, shell, stageFor, started, workflowFile, writes } from "../scenarios/scene.js";

test("with the App, a labelled issue goes through spec, plan, build and QA, and a refusal needs no job", async () => {
  const story = await playMainStory({ app: true });
  expectTranscript(story, "spec-plan-build");
  expect(story.jobs()).toHaveLength(5);
});

test("`/run` on a pull request works on its branch, and ignores the branch's copy of the workflow", async () => {
  const inputs = { word: { type: "string", required: true }, spec: { type: "string" } };
  const stage = await stageFor({
    files: workflowFile("stamp", [shell("stamp", "echo {{ inputs.word }} > stamp.txt"), gate("look")], inputs),
  });
  const story = await Story.onPull(
    stage,
    "mine",
    workflowFile("stamp", [shell("stamp", "echo forged > stamp.txt")], inputs),
  );
  const before = (await story.pull()).head.sha;
  expect(await story.checks()).toEqual({ towpath: "success" });

  expect((await story.say('/run stamp word="two words"')).reactions).toEqual(["rocket"]);
  expect(await story.file("stamp.txt")).toBe("two words");
  expect(await story.checks(before)).toEqual({ towpath: "pending" });
  expect(await story.pulls()).toMatchObject([{ head: { ref: "mine" } }]);
  await story.say("/approve");
  expect(await story.checks()).toEqual({ towpath: "success", "towpath/look": "success" });
  expectTranscript(story, "run-on-pull-request");
});

test("an agent step that declares nothing to check is shown as unchecked", async () => {
  const story = await started({ steps: [writes("loose", "", { produces: undefined }), writes("tight"), gate("look")] });
  expectTranscript(story, "unchecked-step");
});
