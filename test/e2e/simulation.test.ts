import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";

function simulate(seed: number, schedules: number) {
  const args = ["--import", "tsx", "test/simulation/main.ts", "--seed", `${seed}`, "--schedules", `${schedules}`];
  const { stdout, stderr } = spawnSync(process.execPath, args, { env: { PATH: process.env.PATH }, encoding: "utf8" });
  return stdout + stderr;
}

test("the schedules from seed 16 to 200 keep every promise", () => {
  expect(simulate(16, 185)).toMatch(/^185 schedules, 0 broken$/m);
});

test.each([
  [4526, "a retarget follows the approval of a commit that no gate has shown"],
  [5246, "a mail quotes a gate's deleted comment"],
  [5258, "the run goes back to the spec while the Builder has a request in hand"],
  [6188, "an approving review finds a finished run that is about to go back"],
  [9663, "a person opens a pull request at the head of an earlier run's"],
])("so does seed %i, in which %s", (seed) => {
  expect(simulate(seed, 1)).toMatch(/^1 schedules, 0 broken$/m);
});
