import { expect, test } from "@jest/globals";
import { storeRuns } from "../cli/stored-runs.js";
import { hosted } from "../setup/install/hosted.js";

async function withRuns() {
  const place = await hosted();
  const { repo, admin, project } = place;
  storeRuns(repo.gitDir, [
    { number: 11, daysAgo: 100 },
    { number: 12, daysAgo: 100 },
    { number: 13, daysAgo: 100, status: "running" },
    { number: 14, daysAgo: 100, format: 99 },
    { number: 15, daysAgo: 100 },
    { number: 111, daysAgo: 10 },
  ]);
  await repo.push("writer", { branch: "towpath/15-change", files: { a: "b" } });
  await admin.pulls.create({ ...repo.params, head: "towpath/15-change", base: "main", title: "Still open" });
  const git = (...args: string[]) => project.git("--git-dir", repo.gitDir, ...args);
  /** The number in each hidden ref's name. */
  const left = () =>
    git("for-each-ref", "--format=%(refname)", "refs/towpath")
      .trim()
      .split("\n")
      .map((ref) => Number(ref.split("/")[3]));
  return { ...place, git, left };
}

test("prune removes only what is old, finished and without an open pull request, and only when told to", async () => {
  const { project, left } = await withRuns();
  expect(await project.towpath("prune")).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect((await project.towpath("prune", "--dry-run", "--yes")).stdout).toMatch(
    /^#11 +Ändern 11 +100 days\n#12 .*\nThis would remove 2 runs/,
  );
  expect((await project.towpath("prune", "--yes", "--older-than", "1")).stderr).toContain("--older-than 4 or more");
  expect(left()).toHaveLength(12);
  expect((await project.towpath("prune", "--yes")).stdout).toContain("Removed 2 of 2 runs");
  expect(left()).toEqual([111, 13, 14, 15, 111, 13, 14, 15]);
});

test("a run that moves meanwhile is left whole", async () => {
  const { project, github, git, left } = await withRuns();
  const before = () => void git("update-ref", "refs/towpath/runs/11", "refs/towpath/runs/13");
  github.faults.onRequest({ path: /\/pulls$/, nth: 2 }, { run: true, before });
  expect((await project.towpath("prune", "--yes")).stdout).toContain("Removed 1 of 2 runs");
  expect(left().filter((number) => number <= 12)).toEqual([11, 11]);
});

test("a token that may only read removes nothing", async () => {
  const { project, github, left } = await withRuns();
  project.env.GH_TOKEN = github.tokens.reader;
  expect(await project.towpath("prune", "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("write access"),
  });
  expect(left()).toHaveLength(12);
});
