import { readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { CONFIG_PATH } from "../../src/config/config.js";
import { startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, held, MODES, Story, scene, stageFor, workflowFile, writes } from "../scenarios/scene.js";

const TIMER = ".github/workflows/towpath-timer.yml";

async function fireTimer(story: Story) {
  await story.stage.repo.fireSchedule(TIMER);
  await story.settled();
}

describe.each(MODES)("$mode", ({ app }) => {
  test("a run waits for its turn with no job, and the timer stops itself when nothing waits", async () => {
    const slow = held("slow");
    const stage = await stageFor({ app, steps: [slow.step, gate("look")], config: { limits: { runs: 1 } } });
    const [first, second] = [await Story.open(stage), await Story.open(stage, { title: "Another" })];
    await fireTimer(first);
    expect([...stage.repo.disabledWorkflows]).toEqual([TIMER]);

    await first.label("towpath", "writer", false);
    await first.until(() => slow.attempts().length === 1);
    await second.label("towpath", "writer", false);
    await second.until(async () => (await second.status()).includes("waiting for other runs"));
    await second.until(() => stage.github.jobs.filter(({ conclusion }) => !conclusion).length <= 1);
    expect([slow.attempts().length, [...stage.repo.disabledWorkflows]]).toEqual([1, []]);
    slow.release();
    await second.settled();
    expect(await second.last()).toContain("Decide look.");
  });
});

test("the day's cap holds an agent back until it is raised", async () => {
  const report = `echo '{"cost": 2}' > "$TOWPATH_USAGE_FILE"; echo $$ > work.txt`;
  const config = { agents: { "*": { command: ["sh", "-c", report] } }, limits: { daily_cost: 2 } };
  const story = await scene({ steps: [writes("one", "work.txt"), writes("two", "work.txt"), gate("look")], config });
  await story.label();
  expect(await story.status()).toMatch(/waiting for the daily cost cap.*1 agent call/s);
  await story.stage.repo.push("admin", { files: { [CONFIG_PATH]: story.stage.configWith({ limits: {} }) } });
  await fireTimer(story);
  expect(await story.last()).toContain("Decide look.");
});

test("at its reserve of requests a job says so and ends, and at the limit it saves its work and fails", async () => {
  const story = await scene({ steps: [writes("draft"), gate("look")], mayFail: true });
  const { github, repo } = story.stage;
  github.quotas.limits.jobPerHour = 200;
  const job = { kind: "job", user: { login: "github-actions[bot]" }, repo } as never;
  for (let used = 0; used < 180; used++) github.quotas.charge(job, "/", 200);
  await story.label();
  expect(await story.status()).toMatch(/waiting for GitHub's request limit.*by itself after .* UTC/s);
  expect([story.roles(), story.jobs().map(({ conclusion }) => conclusion)]).toEqual([[], ["success"]]);

  github.quotas.limits.jobPerHour = 1000;
  const other = await Story.open(story.stage, { title: "Another" });
  github.faults.onRequest({ job: true, method: "POST", path: "/pulls" }, { rateLimit: "primary", seconds: 1800 });
  await other.label();
  expect(other.jobs().at(-1)?.log).toMatch(/rate limit is used up until \d\d:\d\d UTC\. Nothing is lost/);
  expect(other.git("ls-tree", "--name-only", `towpath/${other.issue}-another`)).toContain("draft.md");
});

test.each([
  [1000, 0],
  [433, 0],
  [1000, 850],
  [1000, 995],
])("at %i requests an hour, with %i used, thirty labels and thirty approvals all finish", async (limit, used) => {
  let now = Date.UTC(2027, 0, 4, 9);
  let [working, most] = [0, 0];
  const calls: string[] = [];
  const agent = async ({ prompt, written }) => {
    calls.push(/\w+ Issue-\d+/.exec(prompt)?.[0] as string);
    most = Math.max(most, ++working);
    await new Promise((resolve) => setTimeout(resolve, 200));
    working -= 1;
    written[prompt.includes("Build Issue") ? "build.md" : "spec.md"] = "Text\n";
    return "Done.";
  };
  const steps = [
    writes("spec", "spec.md", { prompt: "Specify {{ inputs.spec }}" }),
    gate("first"),
    writes("build", "build.md", { prompt: "Build {{ inputs.spec }}" }),
    gate("last"),
  ];
  const shipped = ["towpath.yml", "towpath-timer.yml"].map((name) => [
    `.github/workflows/${name}`,
    readFileSync(`action/workflows/${name}`, "utf8"),
  ]);
  const files = { ...Object.fromEntries(shipped), ...workflowFile("own", steps, { spec: { type: "string" } }) };
  const failures: Error[] = [];
  const stage = startMemoryStage({ workflow: "own" }, agent, { files, now: () => now, failures });
  const { github, repo } = stage;
  repo.disabledWorkflows.add(TIMER);
  github.quotas.enabled = true;
  // No time passes while a job waits here, so only the hourly limits can be played.
  Object.assign(github.quotas.limits, { jobPerHour: limit, pointsPerMinute: Infinity, contentPerMinute: Infinity });
  const stories: Story[] = [];
  for (let count = 0; count < 30; count++) stories.push(await Story.open(stage, { title: `Issue-${count}` }));

  const job = { kind: "job", user: { login: "github-actions[bot]" }, repo } as never;
  for (let count = 0; count < used; count++) github.quotas.charge(job, "/", 200);

  const finish = async (act: (story: Story) => Promise<unknown>, announcement: string) => {
    await Promise.all(stories.map(act));
    await github.settled();
    const count = async () =>
      Promise.all(stories.map(async (one) => (await one.said()).filter((text) => text.includes(announcement)).length));
    for (let ticks = 0; ticks < 48 && (await count()).includes(0); ticks++) {
      now += 30 * 60_000;
      // No request was left with which to enable the timer.
      if (used > 990 && ticks === 2) await stage.sweep();
      await stage.timer();
    }
    expect(await count()).toEqual(stories.map(() => 1));
  };
  await finish((story) => story.label("towpath", "writer", false), "Decide first.");
  now += 120_000;
  await finish((story) => story.post("/approve"), "Decide last.");
  expect([calls.length, new Set(calls).size]).toEqual([60, 60]);
  expect(most).toBeLessThanOrEqual(5);
  expect(failures.filter(({ message }) => !message.includes("rate limit is used up"))).toEqual([]);
});
