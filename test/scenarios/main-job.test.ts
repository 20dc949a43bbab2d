import { expect, test } from "@jest/globals";
import { playMainStory } from "./main-story.js";
import { expectTranscript, gate, Story, scene, shell, started, workflowFile } from "./scene.js";

test("a labelled issue goes through spec, plan, build and QA to a green roll-up, one job for each decision", async () => {
  const story = await playMainStory({ app: false });
  expectTranscript(story, "spec-plan-build");
  expect(story.jobs()).toHaveLength(6);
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
