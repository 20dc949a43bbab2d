import { describe, expect, test } from "@jest/globals";
import { openCatalogStory, type Twists } from "../scenarios/catalog-stage.js";

async function after(commands: string[], twists: Twists = {}, workflow = "spec-plan-build") {
  const { story, calls, skip } = await openCatalogStory(twists);
  const say = (command: string, on?: number) => {
    skip(3600);
    return story.say(command, "writer", on);
  };
  await story.label(`towpath:${workflow}`);
  for (const command of commands) await say(command);
  return { story, say, calls };
}

describe("at the checklist", () => {
  test("`/tick` and `/waive` in a row both count, and the gate is not posted between them", async () => {
    const { story } = await after(["/approve"], {}, "converge");
    const [tick, waive] = await Promise.all([story.post("/tick 1"), story.post("/waive 2: It can wait.")]);
    await story.settled();
    expect([await story.reactions(tick.id), await story.reactions(waive.id)]).toEqual([["+1"], ["+1"]]);
    expect(await story.said(waive.id)).toEqual([expect.stringMatching(/Start implementing.*It can wait/s)]);
  });

  test("a waiver without a reason is refused", async () => {
    const { say } = await after(["/approve"], {}, "converge");
    expect(await say("/waive 2")).toMatchObject({ reactions: ["confused"], reply: expect.stringContaining("reason") });
  });
});

test("a rejection on a finished pull request asks the last gate again, though the next review approves the same files", async () => {
  const twists = { rejections: 0, keepsCode: true };
  const { story, say } = await after(["/approve", "/approve", "/approve"], twists);
  twists.rejections = 2;
  expect((await say("/qa")).replies.at(-1)).toMatch(/### ✋ Review the code.*changed nothing/s);
  await say("/qa");
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/qa": "success" });
});

describe("a hint or a refusal offers only what works", () => {
  test("while a check fails", async () => {
    const { story, say } = await after(["/approve", "/approve"], { failingChecks: 99 });
    expect(await story.last()).toContain("cannot be approved yet");
    const { reply } = await say("/lgtm");
    expect(reply).toMatch(/cannot be approved now.*`\/retry`/s);
    expect(reply).not.toContain("`/approve`");
    expect((await say("/approve")).reply).toContain("send `/retry`");
  });

  test("when the agent found nothing to do", async () => {
    const { say } = await after(["/approve", "/approve"], { findsNothing: "builder" });
    expect((await say("/approve")).reply).toMatch(/found nothing to do.*`\/cancel`.*`\/revise/);
  });

  test("for `/reject` without a reason", async () => {
    const { say } = await after([]);
    expect((await say("/reject")).reply).toMatch(/`\/revise <what to change>`, or `\/cancel`/);
  });

  test("for a plain reply that `/answer` would refuse", async () => {
    const { say } = await after([], { asks: "spec" });
    const { reply } = await say("7: by title");
    expect(reply).toContain("after its question's number");
    expect(reply).not.toContain("/answer 7");
  });
});

test.each([
  ["its pull request", undefined],
  ["the issue", 1],
])("a restart on %s hears the last run's answers, and why it was cancelled", async (_, on) => {
  const { say, calls } = await after(["/answer By wish-1.", "/cancel Start over with wish-2."], { asks: "spec" });
  const before = calls().length;
  await say("/run", on);
  expect(calls()[before]?.prompt).toMatch(/Start over with wish-2.*A: By wish-1/s);
});

test.each([
  ["/reject", "writer rejected the finished work"],
  ["/reset implementation", "writer reset the work that followed it"],
])("the gate that follows `%s` says why it is asked again", async (command, why) => {
  const { say } = await after(["/approve", "/approve", "/approve"]);
  expect((await say(command)).reply).toContain(`**This gate is open again:** ${why}.`);
});
