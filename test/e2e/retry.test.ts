import { expect, test } from "@jest/globals";
import { CONFIG_PATH } from "../../src/config/config.js";
import { gate, held, scene, shell } from "../scenarios/scene.js";

test("/retry takes up the configuration while a step works and while a gate waits, and says so", async () => {
  const work = held("work", { timeout: 60 });
  const note = (id: string) => shell(id, `cp made ${id}.txt`);
  const story = await scene({
    steps: [work.step, note("second"), gate("look"), note("third")],
    files: { ".gitignore": "made\n" },
    config: { setup: "echo one > made" },
    pollMs: 200,
  });
  await story.label("towpath", "writer", false);
  await story.until(() => work.attempts().length > 0);
  await story.stage.repo.push("admin", {
    files: { [CONFIG_PATH]: story.stage.configWith({ setup: "echo two > made" }) },
  });
  await story.post("/approve");
  await story.post("/retry");
  await story.until(async () => (await story.said()).join().includes("Changed: `setup`"));
  expect((await story.said()).join()).toContain("No gate is waiting yet");
  work.release();
  await story.settled();
  expect([work.attempts().length, await story.file("second.txt")]).toEqual([1, "two"]);

  expect((await story.say("/retry")).reply).toMatch(/has the configuration on `main` already.*waiting at the gate/s);
  await story.configure({ setup: "echo three > made" });
  expect((await story.say("/retry")).reply).toMatch(/now uses the configuration.*`setup`.*waiting at the gate/s);
  expect((await story.said()).filter((body) => body.includes("Decide look"))).toHaveLength(1);
  await story.say("/approve");
  expect(await story.file("third.txt")).toBe("three");
});
