import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";

test("the schedules from seed 6 to 200 keep every promise", () => {
  const args = ["--import", "tsx", "test/simulation/main.ts", "--seed", "6", "--schedules", "195"];
  const { stdout, stderr } = spawnSync(process.execPath, args, { env: { PATH: process.env.PATH }, encoding: "utf8" });
  expect(stdout + stderr).toMatch(/^195 schedules, 0 broken$/m);
});
