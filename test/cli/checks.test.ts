import { expect, test } from "@jest/globals";
import { gate, Project, shell, workflow } from "./project.js";

const CHECKS = shell("checks", "{{ config.test }}", { commit: false, covers: "diff", continue_on_error: true });

function projectWith(change: string) {
  return new Project({
    ".github/towpath.yml": "test: cat results; exit 1\nchecks: ci\n",
    results: "not ok 1 - converts time zones\n",
    "flow.yml": workflow([shell("change", change), CHECKS, gate("review", { covers: "diff" })]),
  }).commitAll();
}

test.each([
  ["only the last commit's failure can be accepted", "touch new", "The base fails too: `converts time zones`", true],
  ["a new one beside it cannot", "echo 'not ok 2 - sorts' >> results", "Failed: `sorts`", false],
])("in a person's folder `test` runs even with `checks: ci`, and %s", async (_, change, said, isAccepted) => {
  const project = projectWith(change);
  const { stdout, stderr } = await project.towpath("run", "flow.yml");
  expect(stdout + stderr).toContain(said);
  const id = /towpath approve (\S+)/.exec(stdout + stderr)?.[1];
  expect((await project.towpath("approve", id)).code === 0).toBe(isAccepted);
});
