import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";

test("the schedules from seed 31 to 200 keep every promise", () => {
  const args = ["--import", "tsx", "test/simulation/main.ts", "--seed", "31", "--schedules", "170"];
  const { stdout, stderr } = spawnSync(process.execPath, args, { env: { PATH: process.env.PATH }, encoding: "utf8" });
  expect(stdout + stderr).toMatch(/^170 schedules, 0 broken$/m);
});
