import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";

test("the schedules from seed 16 to 200 keep every promise", () => {
  const args = ["--import", "tsx", "test/simulation/main.ts", "--seed", "16", "--schedules", "185"];
  const { stdout, stderr } = spawnSync(process.execPath, args, { env: { PATH: process.env.PATH }, encoding: "utf8" });
  expect(stdout + stderr).toMatch(/^185 schedules, 0 broken$/m);
});
