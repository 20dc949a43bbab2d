import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { RunningSteps } from "../../../src/github/job/running-steps.js";

/** One step, which begins once its checkpoint allows it and ends when the test says so. */
function startStep(needsSave: boolean) {
  const store = { needsSave, requireSave: () => Object.assign(store, { needsSave: true }) };
  const test = { store, began: false, timers: [], endStep: () => {} };
  const clock = { now: () => new Date(0), sleep: () => new Promise((wake) => test.timers.push(wake)) };
  const ended = new Promise((resolve) => Object.assign(test, { endStep: resolve }));
  const steps = new RunningSteps({ clock }, store, async (checkpoints) => {
    await checkpoints.beforeStep(true);
    test.began = true;
    await ended;
  });
  return Object.assign(test, { steps });
}

test("a step begins only when the loop has saved everything", async () => {
  const step = startStep(true);
  expect(await step.steps.next()).toBe("checkpoint");
  // The push was refused, and the loop comes round again.
  expect(await step.steps.next()).toBe("checkpoint");
  expect(step.began).toBe(false);
  step.store.needsSave = false;
  step.endStep();
  expect(await step.steps.next()).toBe("ended");
  expect(step.began).toBe(true);
});

test.each(["reportFailure", "abandon"])("after %s, a step that waited for its save never begins", async (how) => {
  const step = startStep(true);
  await step.steps.next();
  await step.steps[how](new Error("no push"));
  await expect(step.steps.done).rejects.toThrow("no push");
  expect(step.began).toBe(false);
});

test("a failure to publish does not cost the step that is running", async () => {
  const step = startStep(false);
  expect(await step.steps.next()).toBe("checkpoint");
  step.steps.reportFailure(new Error("GitHub is away"));
  step.endStep();
  expect(await step.steps.next()).toBe("ended");
  await expect(step.steps.done).resolves.toBeUndefined();
});

test.each([
  [true, "checkpoint"],
  [false, "ended"],
])("after a poll that recorded something (%s), the next need is %s", async (recorded, need) => {
  const step = startStep(false);
  await step.steps.next();
  const polled = step.steps.next();
  step.timers.pop()();
  expect(await polled).toBe("poll");
  step.store.needsSave = recorded;
  step.endStep();
  expect(await step.steps.next()).toBe(need);
});

test("saving and publishing neither change the run nor queue anything", () => {
  const publishing = readdirSync("src/github/publish").map((name) => `src/github/publish/${name}`);
  const deciding = /run\.record\(|\.enqueue\(|from "\.\.\/(job|commands)\//;
  const found = ["src/github/job/save.ts", ...publishing].filter((file) => deciding.test(readFileSync(file, "utf8")));
  expect(found).toEqual([]);
});
