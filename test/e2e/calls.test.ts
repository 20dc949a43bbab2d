import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { gate, shell, started, workflowFile } from "../scenarios/scene.js";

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
