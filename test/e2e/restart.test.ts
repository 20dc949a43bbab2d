import { describe, expect, test } from "@jest/globals";
import { specFiles } from "../playground/scripted/evidence-plays.mjs";
import { isStatusComment, Story } from "../playground/story.js";
import { CODE, openCatalogStory, type Twists } from "../scenarios/catalog-stage.js";
import { expectTranscript, gate, MODES, scene, shell, started, writes } from "../scenarios/scene.js";

/** A run in memory, after these commands. */
async function after(commands: string[], twists: Twists = {}, workflow = "spec-plan-build") {
  const { story, calls, skip } = await openCatalogStory(twists);
  const say = (command: string, by?: string, on?: number) => {
    skip(3600);
    return story.say(command, by, on);
  };
  await story.label(`towpath:${workflow}`);
  for (const command of commands) await say(command);
  const startLabels = async () => (await story.labels()).filter((label) => label.startsWith("towpath"));
  return { story, say, calls, startLabels };
}

const FINISH = ["/approve", "/approve", "/approve"];
const EARLIER_GATES = { "towpath/spec": "success", "towpath/plan": "success" };

describe("on a finished pull request", () => {
  test("`/qa` keeps the last approval if it finds nothing, and asks for it again if it does", async () => {
    const twists = { rejections: 0, config: { workflows: { "spec-plan-build": { inputs: { auto_fix: false } } } } };
    const { story, say } = await after(FINISH, twists);
    expect((await say("/qa")).replies).toEqual([expect.stringContaining("QA review")]);
    expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/review": "success" });

    twists.rejections = 9;
    await say("/qa");
    expect(await story.checks()).toMatchObject({
      ...EARLIER_GATES,
      towpath: "pending",
      "towpath/qa": "failure",
      "towpath/review": "pending",
    });
  });

  test.each(["/reject", "/reject Use wish-1.", "/revise Use wish-1.", "/goal Use wish-1."])(
    "%s asks the last gate again, and no other",
    async (command) => {
      const { story, say, calls } = await after(FINISH);
      expect((await say(command)).replies.at(-1)).toContain("### ✋ Review the code");
      expect(calls().some(({ prompt }) => prompt.includes("wish-1"))).toBe(command.includes("wish"));
      expect(await story.checks()).toMatchObject({ ...EARLIER_GATES, towpath: "pending", "towpath/review": "pending" });
      await say("/approve");
      expect((await story.checks()).towpath).toBe("success");
    },
  );

  test("`/reject` is held to the last gate's rules", async () => {
    const { story, say } = await after(FINISH, { config: { gates: { review: { users: ["writer"] } } } });
    expect((await say("/reject", "writer2")).reply).toContain("gate.not-approver");
    expect((await story.checks()).towpath).toBe("success");
  });

  test("in `speckit`, a reason sends the work back, and `/reject` alone ends the run", async () => {
    const { story, say, calls } = await after(["/approve", "/approve", "/reject Use wish-1."], {}, "speckit");
    expect(calls().findLast(({ role }) => role === "builder")?.prompt).toContain("wish-1");
    expect((await story.checks()).towpath).toBe("success");
    expect((await say("/help")).reply.match(/\/(fix|qa|goal|reset)\b/g)).toEqual(["/fix"]);
    expect((await say("/reject")).reply).toContain("The finished work was rejected by writer");
    expect((await story.checks()).towpath).toBe("failure");
  });

  test("`/run` drops no approval until the run is cancelled, and removing the label ends nothing", async () => {
    const { story, say } = await after(FINISH);
    await story.as("writer").issues.removeLabel({ ...story.params, issue_number: 1, name: "towpath:spec-plan-build" });
    expect((await say("/run")).reply).toContain('would drop the approvals of "Review the spec", "Review the plan"');
    expect((await story.checks()).towpath).toBe("success");
    await say("/cancel");
    expect((await say("/run")).reply).toContain("### ✋ Review the spec");
  });

  test.each(["/qa", "/reset", "/reject", "/revise More.", "/cancel"])(
    "%s does nothing once it is merged, even if it came first",
    async (command) => {
      const { story, say, calls } = await after(FINISH);
      const before = calls().length;
      story.stage.github.faults.dropEvents("issue_comment");
      const { id } = await story.post(command);
      await story.as("writer").pulls.merge({ ...story.params, pull_number: 2 });
      story.stage.github.faults.clear();
      await say("/status");
      expect([await story.reactions(id), calls().length]).toEqual([["confused"], before]);
      expect(await story.status()).not.toContain("`/");
    },
  );
});

describe("a new run", () => {
  test("on the cancelled one's pull request takes its work as it is, and can reset it", async () => {
    const { story, say, calls } = await after(["/approve", "/approve", "/cancel"]);
    const { sha } = (await story.pull()).head;
    const before = calls().length;
    for (const command of ["/run", ...FINISH]) await say(command);
    expect(calls()[before]?.prompt).toContain("This branch already has work for this step");
    expect(await story.pulls()).toMatchObject([{ draft: false, head: { sha } }]);
    expect((await story.checks()).towpath).toBe("success");

    await say("/reset implementation");
    const { data } = await story.as("writer").pulls.listFiles({ ...story.params, pull_number: 2 });
    expect(data.map(({ filename }) => filename.split("/").at(-1))).toEqual(["plan.md", "spec.md"]);
  });

  test("there still needs code from a builder that has written none", async () => {
    const { say } = await after(["/approve", "/cancel", "/run", "/approve"], { idles: "builder" });
    expect((await say("/approve")).reply).toContain("It changed no file");
  });

  test("of another workflow takes the documents, and neither marks the pull request ready nor merges it", async () => {
    const { story, say } = await after(["/reject"], { config: { merge: "when-green" } }, "speckit");
    for (const command of ["/run spec-plan-build", ...FINISH]) await say(command);
    expect(await story.last()).toContain("If this pull request is still a draft, mark it ready for review.");
    expect(await story.pull()).toMatchObject({ draft: true, state: "open" });
  });

  test.each([
    ["cancelled", ["/cancel"], "closed"],
    ["finished", FINISH, "open"],
  ])("on the issue takes the place of a %s one's pull request", async (_, commands, state) => {
    const { story, say } = await after(commands);
    await say("/run", "writer", story.issue);
    const [latest, old] = await story.pulls();
    expect([latest?.body, old?.body].map((body) => body?.includes("Closes #1"))).toEqual([true, false]);
    expect(old?.state).toBe(state);
    const statuses = [...story.stage.repo.comments.values()].filter(({ body }) => isStatusComment(body));
    expect(statuses.map(({ minimizedReason }) => Boolean(minimizedReason))).toEqual([true, true, false, false]);
    const { reply } = await new Story(story.stage, 2).say("/run", "writer", 2);
    expect(reply).toContain("Direct that run in #3");
  });

  test("asked for on a pull request that was closed starts on a new branch", async () => {
    const { story, say } = await after([]);
    await story.as("writer").pulls.update({ ...story.params, pull_number: 2, state: "closed" });
    expect((await say("/status")).reply).toContain("`/run spec-plan-build` starts a new run, on a new branch.");
    await say("/run spec-plan-build");
    expect((await story.pulls()).map(({ state }) => state)).toEqual(["open", "closed"]);
  });

  test("is offered for a closed issue only once that is reopened", async () => {
    const { story, say } = await after([]);
    await story.as("writer").issues.update({ ...story.params, issue_number: 1, state: "closed" });
    expect((await say("/status")).reply).toContain("Once #1 is open again, `/run spec-plan-build` starts a new run.");
  });
});

describe("a start label", () => {
  test("comes off when it starts nothing, and the running one stays", async () => {
    const { story, startLabels } = await after([]);
    await story.label("towpath:speckit");
    expect([await story.last(), await startLabels()]).toEqual([
      expect.stringContaining("run.active"),
      ["towpath:spec-plan-build"],
    ]);
    const pull = await new Story(story.stage, 2).label("towpath:qa");
    expect(await pull.labels()).toEqual([]);
  });

  test("comes off while the run cannot start, and is back once it has", async () => {
    const { story } = await openCatalogStory();
    const describeAs = (body: string) => story.as("writer").issues.update({ ...story.params, issue_number: 1, body });
    await describeAs("");
    await story.label();
    expect([await story.last(), await story.labels()]).toEqual([expect.stringContaining("issue.empty"), []]);
    await describeAs(`Write ${CODE}.`);
    await story.say("/retry");
    expect(await story.labels()).toContain("towpath");
  });
});

describe.each(MODES)("$mode", ({ app }) => {
  test("a refused start, a cancel and two ways to start again", async () => {
    const steps = [writes("draft"), gate("look", { covers: "draft.md", on_reject: "revise" })];
    const story = await scene({ app, steps });
    story.stage.github.addUser("triager", "triage");
    await story.label("towpath", "triager");
    expect(await story.labels()).toEqual([]);
    await story.label();
    await story.say("/cancel");
    expect(await story.labels()).toEqual([]);

    await story.label();
    expect((await story.pulls()).map(({ state }) => state)).toEqual(["open", "closed"]);
    await story.say("/reject");
    await story.say("/cancel");
    // The agent writes the very same file again.
    await story.say("/run own");
    story.skip(3600);
    await story.say("/approve");
    expect(await story.pull()).toMatchObject({ number: 3, draft: false });
    expectTranscript(story, "restart");
  });
});

test("commands on a finished pull request switch auto-merge off, and a recheck that finds nothing switches it on", async () => {
  const actions = [
    { command: "check", about: "Check again", from: "test" },
    { command: "reset", about: "Start over", from: "start", force: "start", restore: true },
  ];
  const steps = [
    gate("start", { only_if: false }),
    writes("build"),
    shell("test", "true", { covers: "diff" }),
    gate("look", { covers: "diff", on_reject: "revise" }),
  ];
  const workflow = {
    workflow: { id: "own", name: "Own" },
    inputs: { spec: { type: "string" } },
    board: { actions },
    steps,
  };
  const story = await started({
    config: { workflow: "own", merge: "auto" },
    files: { ".specify/workflows/own/workflow.yml": JSON.stringify(workflow) },
    settings: { allowAutoMerge: true },
  });
  await story.as("admin").repos.createRepoRuleset({
    ...story.params,
    name: "CI",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    rules: [
      {
        type: "required_status_checks",
        parameters: { strict_required_status_checks_policy: false, required_status_checks: [{ context: "ci" }] },
      },
    ],
  });
  const seen: [boolean, string][] = [];
  for (const command of ["/approve", "/check", "/reject", "/approve", "/reset"]) {
    story.skip(3600);
    await story.say(command);
    seen.push([(await story.pull()).auto_merge !== null, (await story.checks()).towpath]);
  }
  const [on, off] = [
    [true, "success"],
    [false, "pending"],
  ];
  expect(seen).toEqual([on, on, off, on, off]);
  expect(await story.file("build.md")).toBeUndefined();
  expectTranscript(story, "finished");
});

test("`evidence` takes the spec that the issue names", async () => {
  const files = { ...specFiles("search"), ...specFiles("blank-title") };
  const story = await scene({ files, issue: { body: "Build the blank-title spec." } });
  await story.label("towpath:evidence");
  expect(await story.last()).toContain("Confirm the reproductions");
});
