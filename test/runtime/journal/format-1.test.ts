import { join, resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { scene } from "../../scenarios/scene.js";
import { CASES, fixedGit, rulesCommit, THREAD_SCENE } from "./stored-cases.js";

const FIXTURES = resolve("test/fixtures/format-1");

test("every catalog workflow of version 0.1.0 has a stored run", () => {
  expect(CASES.map(({ id }) => id).sort()).toEqual(["converge", "evidence", "qa", "spec-plan-build", "speckit"]);
});

test("a hidden branch in format 1 resumes on GitHub", async () => {
  const story = await scene(THREAD_SCENE);
  const { gitDir } = story.stage.repo;
  const here = { GIT_WORK_TREE: join(FIXTURES, "hidden-branch"), GIT_INDEX_FILE: join(story.stage.folder, "index") };
  fixedGit(gitDir, ["add", "--all"], here);
  const commit = fixedGit(gitDir, ["commit-tree", fixedGit(gitDir, ["write-tree"], here), "-m", "Save the run"]);
  fixedGit(gitDir, ["update-ref", "refs/towpath/runs/1", commit]);
  fixedGit(gitDir, ["update-ref", "refs/heads/earlier", rulesCommit(gitDir)]);
  // The journal lists comments by id. These take the ids that its own comments had.
  for (let ids = 0; ids < 2; ids++) {
    await story.as("writer").issues.deleteComment({ ...story.params, comment_id: (await story.post("Gone.")).id });
  }

  expect((await story.say("/retry")).reply).toContain("Should search ignore case?");
  await story.say("/answer recommended");
  expect(await story.file("specs/001-search-notes-by-title/spec.md")).toContain("Every note");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/spec": "pending" });
});
