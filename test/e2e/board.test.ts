import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { storeRuns } from "../cli/stored-runs.js";
import { started } from "../scenarios/scene.js";
import { APP, hosted, signIn } from "../setup/install/hosted.js";

test("the board and the audit trail follow a run", async () => {
  const story = await started({ config: { gates: { "*": { users: ["writer2"] } } } });
  const project = signIn(new Project(), story.stage.github, "reader");
  const repo = ["--repo", "acme/notes"];
  const { runs } = await project.json("status", ...repo);
  expect(runs).toMatchObject([
    { number: 1, pull: 2, status: "waiting", awaits: { who: "@writer2" }, usage: { calls: 1 } },
  ]);
  expect(await story.labels()).toContain(runs[0].lane);
  expect((await project.towpath("status", ...repo)).stdout).toMatch(
    /\n {2}#1 → #2 +Search notes by title +waiting +\d+ s .*@writer2: /,
  );

  await story.say("/approve", "writer2");
  const { stdout } = await project.towpath("log", "#2", ...repo);
  expect(stdout).toMatch(/writer started run .*opened pull request #2.*decided "approve" by writer2 at [0-9a-f]{7}/s);
  const events = (await project.towpath("log", "1", "--json", ...repo)).stdout.trim().split("\n");
  expect(new Set(events.map((line) => JSON.parse(line).journal))).toEqual(new Set(["thread", "run"]));
  expect((await project.towpath("log", "99", ...repo)).stderr).toContain("no stored run for #99");
  expect((await project.towpath("log", "abc", ...repo)).stderr).toContain("number");

  await project.towpath("init");
  const moved = await project.towpath("init", ...APP, "--protect-runs", ...repo);
  expect(moved).toMatchObject({ code: 1, stderr: expect.stringContaining("strand #1") });
});

test("closed issues are counted but not fetched, and one unreadable run hides no other", async () => {
  const { project, repo, admin } = await hosted();
  for (const title of ["One", "Two"]) await admin.issues.create({ ...repo.params, title });
  const old = Array.from({ length: 600 }, (_, index) => ({ number: index + 3, daysAgo: 30 }));
  storeRuns(repo.gitDir, [{ number: 1, daysAgo: 3, status: "running" }, { number: 2, daysAgo: 1, format: 99 }, ...old]);
  const { stdout } = await project.towpath("status", "--repo", repo.htmlUrl);
  expect(stdout).toMatch(/#1 +Ändern 1 +running +3 days.*#2 .*format 99.*2 runs, \$0.00. --all adds 600/s);
  expect((await project.json("status", "--repo", "acme/notes", "--all")).runs).toHaveLength(602);
  expect((await project.towpath("status", "--repo", "acme/none")).stderr).toContain("Could not read acme/none");
});
