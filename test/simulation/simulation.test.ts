import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { runSchedule } from "./schedule.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-simulation-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("the first five schedules keep every promise", async () => {
  const broken: string[] = [];
  for (let seed = 1; seed <= 5; seed++)
    broken.push(...(await runSchedule(seed, folder)).broken.map((what) => `seed ${seed}: ${what}`));
  expect(broken).toEqual([]);
});

test("a branch that is deleted before its pull request is opened leaves the sweep nothing to do", async () => {
  const { broken, trace } = await runSchedule(9209, folder);

  // The seed must still play this case.
  expect(trace.join("\n")).toMatch(/\* delete branch.*POST \/pulls .*its branch was deleted/s);
  expect(broken).toEqual([]);
});

test("a seed always gives the same history", async () => {
  await runSchedule(0, folder);
  expect((await runSchedule(10, folder)).trace).toEqual((await runSchedule(10, folder)).trace);
});
