import { readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { CONFIG_PATH } from "../../src/config/config.js";
import { NO_USAGE } from "../../src/engine/state.js";
import { moveRef } from "../local-github/index.js";
import { Story } from "../playground/story.js";
import { commitOn } from "../simulation/memory-repository.js";
import { startMemoryStage } from "./memory-stage.js";

const TIMER = ".github/workflows/towpath-timer.yml";
const QUEUE = "refs/towpath/queue";
const STEPS = [
  { id: "spec", type: "prompt", prompt: "Specify {{ inputs.spec }}", produces: ["spec.txt"] },
  { id: "first", type: "gate", message: "Build it?" },
  { id: "build", type: "prompt", prompt: "Build {{ inputs.spec }}", produces: ["build.txt"] },
  { id: "last", type: "gate", message: "Merge?" },
];
const FILES = {
  ".github/workflows/towpath.yml": readFileSync("action/workflows/towpath.yml", "utf8"),
  [TIMER]: readFileSync("action/workflows/towpath-timer.yml", "utf8"),
  ".specify/workflows/own/workflow.yml": stringify({
    workflow: { id: "own", name: "Own" },
    inputs: { spec: { type: "string", required: true } },
    steps: STEPS,
  }),
};

/** Each agent call costs $10. Those for the issue "slow" last until they are released. */
function repository(limits: object) {
  let now = Date.UTC(2027, 0, 4, 9);
  const calls: string[] = [];
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const agent = async ({ prompt, written }) => {
    const [, verb = "Answer", name = ""] =
      (!prompt.includes("# Role: Ask") && /(Specify|Build)[\s\S]*?Issue-(\w+)/.exec(prompt)) || [];
    calls.push(`${verb} ${name}`.trim());
    if (name === "slow") await released;
    if (name) written[verb === "Build" ? "build.txt" : "spec.txt"] = "Text\n";
    return "Done.";
  };
  const usage = { ...NO_USAGE, calls: 1, cost: 10 };
  const stage = startMemoryStage({ workflow: "own", limits }, agent, { files: FILES, now: () => now, usage });
  const { repo, github } = stage;
  repo.disabledWorkflows.add(TIMER);
  const running = () => [...repo.runs.values()].filter(({ attempts }) => attempts.at(-1)?.status !== "completed");
  const open = (name: string) => Story.open(stage, { title: `Issue-${name}` });
  /** Until no job is left but that of the slow call. */
  const rest = async (story: Story) => {
    const jobs = repo.runs.size;
    await story.until(() => repo.runs.size > jobs || running().length <= 1);
    await story.until(() => running().length <= 1);
  };
  const write = (ref: string, files: Record<string, string>) => {
    const parent = repo.git.tip(ref) as string;
    moveRef(repo, github.actor("admin"), ref, commitOn(repo, [parent], repo.git.writeTree(parent, files), "Edit"));
  };
  return {
    stage,
    calls,
    open,
    write,
    running,
    isTimerOn: () => !repo.disabledWorkflows.has(TIMER),
    skip: (minutes: number) => {
      now += minutes * 60_000;
    },
    raise: (raised: object) =>
      write("refs/heads/main", { [CONFIG_PATH]: stringify({ agent: "claude", workflow: "own", limits: raised }) }),
    async occupy() {
      const story = await (await open("slow")).label("towpath", "writer", false);
      await story.until(() => calls.includes("Specify slow"));
      return story;
    },
    async queue(name: string) {
      const story = await (await open(name)).label("towpath", "writer", false);
      await story.until(async () => (await story.status()).includes("waiting for other runs"));
      await rest(story);
      return story;
    },
    async tell(story: Story, body: string) {
      const { id } = await story.post(body);
      await story.until(async () => (await story.reactions(id)).length > 0);
      await rest(story);
      return (await story.said(id)).join("\n");
    },
    finish() {
      release();
      return github.settled();
    },
  };
}

describe("limits.runs", () => {
  test("runs wait in order, with no job and no further comment, and the timer is on only meanwhile", async () => {
    const it = repository({ runs: 1 });
    await it.occupy();
    expect(it.isTimerOn()).toBe(false);
    const [a, b] = [await it.open("a"), await it.queue("b")];
    await a.label("towpath", "writer", false);
    await a.until(async () => (await a.status()).includes("waiting for other runs") && it.running().length === 1);
    expect(await b.status()).toContain("lets 1 run work at a time");
    expect(await b.said()).toEqual([]);
    expect(it.isTimerOn()).toBe(true);
    await it.finish();
    expect(it.calls).toEqual(["Specify slow", "Specify b", "Specify a"]);
    expect(await a.status()).toContain("waiting for a decision");
    await it.stage.timer();
    expect(it.isTimerOn()).toBe(false);
  });

  test("a run at a gate has no place, and its last approval needs none", async () => {
    const it = repository({ runs: 1 });
    const [early, late] = [await (await it.open("early")).label(), await (await it.open("late")).label()];
    await late.say("/approve");
    await it.occupy();
    await it.tell(early, "/approve");
    await it.tell(late, "/approve");
    const { data } = await early
      .as("admin")
      .repos.getCombinedStatusForRef({ ...early.params, ref: (await early.pull()).head.sha });
    expect(data.statuses).toContainEqual(
      expect.objectContaining({ context: "towpath", state: "pending", description: "Waiting for other runs" }),
    );
    expect(await late.status()).toContain("finished");
    await it.finish();
    expect(it.calls.at(-1)).toBe("Build early");
  });

  test("commands work while a run waits, and keep its position", async () => {
    const it = repository({ runs: 1 });
    await it.occupy();
    const [a, b, c] = [await it.queue("a"), await it.queue("b"), await it.queue("c")];
    expect(await it.tell(a, "/status")).toContain("waiting for other runs");
    expect(await it.tell(a, "/help")).toContain("/cancel");
    expect(await it.tell(a, "/ask Why?")).toContain("Done.");
    await it.tell(b, "/cancel");
    expect(await b.status()).toContain("cancelled");
    await it.finish();
    expect(it.calls).toEqual(["Specify slow", "Answer", "Specify a", "Specify c"]);
    expect(await c.status()).toContain("waiting for a decision");
  });

  test("the timer makes up for a lost wake-up, and nobody passes meanwhile", async () => {
    const it = repository({ runs: 1 });
    await it.occupy();
    await it.queue("a");
    it.stage.github.faults.holdEvents();
    await it.finish();
    it.stage.github.faults.release(() => []);
    await (await it.open("b")).label();
    expect(it.calls).toEqual(["Specify slow"]);
    it.skip(30);
    await it.stage.timer();
    expect(it.calls).toEqual(["Specify slow", "Specify a", "Specify b"]);
  });

  test("the sweep lists a waiting run again when the queue is damaged", async () => {
    const it = repository({ daily_cost: 10 });
    await (await it.open("a")).label();
    await (await it.open("b")).label();
    it.write(QUEUE, { "queue.json": '{"entries": 1}' });
    await it.stage.sweep();
    expect(it.calls).toEqual(["Specify a", "Specify b"]);
  });
});

describe("limits.daily_cost", () => {
  async function spent() {
    const it = repository({ daily_cost: 20 });
    const first = await (await it.open("a")).label();
    await first.say("/ask Why?");
    const second = await (await it.open("b")).label();
    return { it, first, second };
  }

  test("runs and questions count, wait, say until when, and go on by themselves the next day", async () => {
    const { it, first, second } = await spent();
    expect(await second.status()).toMatch(/cap of \$20.*after 2027-01-05 00:00 UTC.*`limits.daily_cost`/);
    expect((await first.say("/ask And why?")).reply).toMatch(/Your question is kept.*2027-01-05 00:00 UTC/);
    for (let more = 0; more < 4; more++) await first.say("/status");
    const jobs = it.stage.repo.runs.size;
    it.skip(14 * 60);
    await it.stage.timer();
    await it.stage.sweep();
    expect(it.stage.repo.runs.size).toBe(jobs + 2);
    expect(it.calls).toEqual(["Specify a", "Answer"]);
    it.skip(70);
    await it.stage.timer();
    expect(it.calls.slice(2).sort()).toEqual(["Answer", "Specify b"]);
    expect(await first.last()).toContain("Done.");
  });

  test.each(["the timer", "/retry", "/status"])("a raised cap is taken up by %s", async (how) => {
    const { it, second } = await spent();
    it.raise({ daily_cost: 50 });
    await (how === "the timer" ? it.stage.timer() : second.say(how));
    expect(await second.status()).toContain("waiting for a decision");
    expect((await second.said()).join()).not.toContain("cap of");
  });

  test("a changed cap that still holds is named as it is now", async () => {
    const { it, second } = await spent();
    it.raise({ daily_cost: 15 });
    expect((await second.say("/status")).reply).toContain("cap of $15.");
    expect(await second.status()).toContain("cap of $15.");
    expect((await second.say("/continue")).reply).toContain("The run is waiting for the daily cost cap to lift.");
  });
});
