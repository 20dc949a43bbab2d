import { expect, test } from "@jest/globals";
import { playMainStory } from "../scenarios/main-story.js";
import {
  expectTranscript,
  gate,
  Story,
  scene,
  shell,
  stageFor,
  started,
  workflowFile,
  writes,
} from "../scenarios/scene.js";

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

test("`towpath:<id>` starts the project's own workflow, from the default branch", async () => {
  const files = workflowFile("notes", [shell("greet", 'echo "{{ inputs.spec }}" > issue.txt'), gate("look")], {
    spec: { type: "string", required: true },
  });
  const story = await scene({ files, issue: { body: "$(touch hacked) `touch hacked`" } });
  await story.label("towpath:notes");
  expect(await story.file("issue.txt")).toContain("$(touch hacked) `touch hacked`");
  expect(await story.file("hacked")).toBeUndefined();
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/look": "pending" });

  await new Story(story.stage, (await story.pull()).number).label("towpath:qa");
  expectTranscript(story, "own-workflow");
});

test("a label from someone without write access starts nothing", async () => {
  const story = await scene();
  await story.label("towpath", "triager");
  expect(story.roles()).toEqual([]);
  expectTranscript(story, "label-without-access");
});

test("with the App, a run reaches a green roll-up, and its folder and active feature travel to the next job", async () => {
  const folder = ".specify/workflows/runs/{{ context.run_id }}";
  const story = await started({
    app: true,
    steps: [
      shell(
        "leave",
        `echo kept > ${folder}/note.txt; echo '{"feature_directory": "specs/other"}' > .specify/feature.json`,
      ),
      gate("look"),
      shell(
        "find",
        `{ cat ${folder}/note.txt; echo $SPECIFY_FEATURE_DIRECTORY; grep -c spec ${folder}/inputs.json; } > found.txt`,
      ),
    ],
  });
  expect(await story.pulls()).toEqual([]);
  await story.say("/approve");
  expect(await story.file("found.txt")).toBe("kept\nspecs/other\n1");
  expect((await story.checks()).towpath).toBe("success");
  expect(story.git("ls-tree", "-r", "--name-only", (await story.pull()).head.sha, ".specify")).toBe(
    ".specify/workflows/own/workflow.yml",
  );
});
