import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { Story } from "../playground/story.js";
import { startMemoryStage } from "./memory-stage.js";

const STEPS = [
  { id: "build", type: "prompt", prompt: "Build.", produces: ["a.txt"] },
  { id: "checks", type: "shell", run: "{{ config.test }}", commit: false, covers: "diff", continue_on_error: true },
  { id: "review", type: "gate", message: "Merge?", covers: "diff" },
];

async function waiting() {
  const files = {
    ".github/workflows/towpath.yml": readFileSync("action/workflows/towpath.yml", "utf8"),
    ".specify/workflows/own/workflow.yml": stringify({ workflow: { id: "own", name: "own" }, steps: STEPS }),
  };
  const build = ({ written }) => {
    written["a.txt"] = "a\n";
    return "Done.";
  };
  const stage = startMemoryStage({ workflow: "own", checks: "ci" }, build, { files });
  const story = await (await Story.open(stage)).label();
  const sha = (await story.pull()).head.sha;
  const report = async (context: string, state: "pending" | "success" | "failure") => {
    await story.as("admin").repos.createCommitStatus({ ...story.params, sha, context, state });
    await stage.sweep();
    return (await story.checks())["towpath/checks"];
  };
  return { story, report };
}

test("without any CI the run says so once, and neither `/approve` nor `/continue` passes it", async () => {
  const { story } = await waiting();
  expect(await story.said()).toEqual([expect.stringContaining("Nothing shows that this repository has CI")]);
  expect((await story.say("/continue")).replies).toEqual([]);
  await story.say("/approve");
  expect(await story.checks()).toEqual({ towpath: "pending" });
});

test("the sweep makes up for a lost event, once every check has ended", async () => {
  const { report } = await waiting();
  expect(await report("tests", "pending")).toBeUndefined();
  expect(await report("lint", "failure")).toBeUndefined();
  expect(await report("tests", "success")).toBe("failure");
});

test("`/retry` takes the result of CI that was run again", async () => {
  const { story, report } = await waiting();
  await report("tests", "failure");
  await report("tests", "success");
  await story.say("/retry");
  expect((await story.checks())["towpath/checks"]).toBe("success");
});

test("the end of CI does not end a person's pause", async () => {
  const { story, report } = await waiting();
  await story.say("/pause");
  expect(await report("tests", "success")).toBeUndefined();
  await story.say("/continue");
  expect((await story.checks())["towpath/checks"]).toBe("success");
});
