import { expect, test } from "@jest/globals";
import { nodeTest, SEARCH } from "../../playground/scripted/evidence-plays.mjs";
import { JudgedProject, NOTES } from "./judged-project.js";

test("with evidence=true, spec-plan-build has its own criteria judged, and again after later changes", async () => {
  const finds = (count) => `assert.equal(search(Array(${count}).fill({ title: "a" }), "")?.length, ${count});`;
  const tests = {
    AC1: SEARCH.tests["1.1"],
    AC2: SEARCH.tests["1.2"],
    AC3: nodeTest("finds all", ["search", "search"], finds(2), finds(3)),
  };
  const project = new JudgedProject(NOTES, { tests, stubs: SEARCH.stubs, builds: { all: SEARCH.builds["1.2"] } });
  const { run_id } = await project.json("run", "spec-plan-build", "-i", "spec=Search", "-i", "evidence=true");
  await project.json("approve", run_id);
  const built = await project.towpath("approve", run_id);
  expect(built.stdout).toMatch(/3 of 3 criteria green.*ready to merge/s);
  expect(project.calls().map(({ role }) => role)).toEqual(["spec", "planner", "tester", "builder", "qa"]);
  expect(await project.json("verify")).toMatchObject({ holds: true });

  const revised = await project.towpath("revise", run_id, `[[builder: write ${tests.AC1.file} // Gone.]]`);
  expect(revised.stdout).toContain("The evidence does not hold");
}, 600_000);
