import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { moveRef } from "../local-github/model/refs.js";
import { expectTranscript, gate, held, Story, scene, shell, started, writes } from "../scenarios/scene.js";

const draft = shell("draft", "echo text > draft.md");
const WORKFLOW = ".github/workflows/towpath.yml";

function forbid(story: Story, type: string) {
  const conditions = { ref_name: { include: ["refs/heads/towpath/**"] } };
  const rules = [{ type }];
  story.stage.repo.rulesets.push({
    id: 1,
    name: type,
    target: "branch",
    enforcement: "active",
    bypass_actors: [],
    conditions,
    rules,
  });
}

test("jobs killed after a push, a new pull request and a comment repeat nothing", async () => {
  const story = await scene({ steps: [writes("draft"), gate("look")], mayFail: true });
  const { faults } = story.stage.github;
  const deaths = [
    faults.onRequest({ job: true, kind: "push", where: ({ refs = [] }) => refs.length > 1 }, { kill: "after" }),
    faults.onRequest({ job: true, method: "POST", path: "/pulls" }, { kill: "after" }),
    faults.onRequest({ job: true, where: ({ body }) => Boolean(body?.includes("Decide look.")) }, { kill: "after" }),
    faults.onRequest({ job: true, path: "/reactions" }, { kill: "before" }),
  ];
  await story.label();
  await story.sweep();
  await story.sweep();
  const { id } = await story.say("/approve");
  await story.sweep();

  expect(deaths.map(({ hits }) => hits)).toEqual([1, 1, 1, 1]);
  expect(story.roles()).toHaveLength(1);
  expect(await story.pulls()).toHaveLength(1);
  expect(await story.reactions(id)).toEqual(["+1"]);
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "killed-jobs");
});

test("doubled events, outages, a rate limit, lost replies, a long thread and deleted comments lose and repeat nothing", async () => {
  const story = await scene({ steps: [writes("draft"), gate("first"), writes("code"), gate("last")] });
  const { faults } = story.stage.github;
  faults.doubleEvents("issues.labeled");
  const struck = [
    faults.onRequest({ job: true, kind: "push" }, { cut: "after" }),
    faults.onRequest({ job: true, method: "POST", path: "/pulls" }, { status: 502, after: true }),
    faults.onRequest({ job: true, where: ({ body }) => Boolean(body?.includes("Decide first.")) }, { cut: "after" }),
    faults.onRequest({ job: true, method: "POST", path: "/statuses/" }, { rateLimit: "secondary", seconds: 1 }),
  ];
  await story.label();
  expect(struck.map(({ hits }) => hits)).toEqual([1, 1, 1, 1]);
  expect([await story.pulls(), await story.comments().then((all) => all.slice(1))]).toMatchObject([[{}], [{}, {}]]);

  const { number } = await story.pull();
  for (const { id } of await story.comments())
    await story.as("admin").issues.deleteComment({ ...story.params, comment_id: id });
  for (let count = 0; count < 100; count++) await story.post("Chatter.", "reader", number);
  await story.sweep();
  expect(await story.status()).toContain("waiting for a decision");

  faults.doubleEvents("issue_comment");
  expect((await story.say("/approve")).reactions).toEqual(["+1"]);
  expect(await story.said()).toEqual([
    expect.stringContaining("Decide first."),
    expect.stringContaining("Decide last."),
  ]);
  expect(story.roles()).toHaveLength(2);
});

test("a runner that dies in a step costs that step alone, and `/retry` revives the run", async () => {
  const slow = held("slow");
  const story = await scene({ steps: [writes("draft"), slow.step, gate("look")], mayFail: true });
  await story.label("towpath", "writer", false);
  await story.until(() => slow.attempts().length === 1);
  story.jobs()[0]?.kill();
  await story.settled();
  slow.release();
  await story.say("/retry");
  expect([story.roles().length, slow.attempts().length]).toEqual([1, 2]);
  expectTranscript(story, "dead-runner");
});

test("the sweep takes up a dropped label and a pull request from before Towpath, and starts no needless job", async () => {
  const story = await scene({ steps: [draft, gate("look")] });
  const { faults } = story.stage.github;
  faults.holdEvents();
  story.skip(-30 * 24 * 3600);
  const old = await Story.onPull(story.stage, "old", { "old.txt": "" });
  story.skip(30 * 24 * 3600);
  await story.label();
  await story.label("towpath:other", "triager");
  faults.release(() => []);
  await story.sweep();
  expect(await story.last()).toContain("Decide look.");
  expect(await old.checks()).toEqual({ towpath: "success" });
  await story.sweep();
  expect(story.jobs().map(({ event }) => event)).toEqual(["schedule", "workflow_dispatch", "schedule"]);
});

test("a job at its time limit hands over to a successor, unless the step could never fit", async () => {
  const shipped = readFileSync(new URL("../../action/workflows/towpath.yml", import.meta.url), "utf8");
  const files = {
    [WORKFLOW]: shipped.replace("        env:", '        with:\n          job-minutes: "0.25"\n        env:'),
  };
  const slow = held("slow");
  const story = await started({ files, steps: [writes("draft"), slow.step, gate("look")] });
  expect(story.jobs().map(({ event }) => event)).toEqual(["issues", "workflow_dispatch"]);
  expect(story.roles()).toHaveLength(1);
  expect(await story.last()).toContain("job.too-short");
  expectTranscript(story, "time-limit");
});

test("work that the branch refuses is parked, and is dropped only when another run begins", async () => {
  const story = await scene({ steps: [writes("draft"), gate("look")] });
  forbid(story, "creation");
  await story.label();
  await story.say("/cancel");
  expect(story.hiddenRefs()).toEqual(["runs/1", expect.stringContaining("/unpushed")]);
  const [, first] = story.hiddenRefs();
  await story.say("/run");
  expect(story.hiddenRefs()).not.toContain(first);

  story.stage.repo.rulesets.length = 0;
  await story.say("/retry");
  expect(story.roles()).toHaveLength(2);
  expect(story.hiddenRefs()).toEqual(["runs/1"]);
  expectTranscript(story, "refused-push");
});

test("push protection and size limits cost only the files that break them", async () => {
  const sparse = (name: string, mebibytes: number) => `dd if=/dev/null of=${name} bs=1048576 seek=${mebibytes}`;
  const steps = [
    shell("leak", "echo kept > kept.txt; printf 'sk_%s' live_123 > leak.txt"),
    gate("first"),
    shell("grow", `echo more > more.txt; ${sparse("huge.bin", 101)}; ${sparse("large.bin", 9)}`),
    gate("last"),
  ];
  const story = await started({ steps, settings: { secretPattern: /sk_live_\d+/, maxFileBytes: 8 * 2 ** 20 } });
  await story.say("/retry");
  await story.say("/approve");
  await story.say("/retry");
  expect(story.git("diff", "--name-only", "main", (await story.pull()).head.sha)).toBe("kept.txt\nmore.txt");
  expectTranscript(story, "push-protection");
});

test("a merge that would change a workflow file is left to a person, and the rest of the work is kept", async () => {
  const ci = (first: string, last: string) => ({
    ".github/workflows/ci.yml": `# ${first}\non: fork\njobs: {a: {runs-on: ubuntu-latest, steps: [{run: make}]}}\n\n\n# ${last}\n`,
  });
  const story = await started({
    files: ci("a", "z"),
    steps: [draft, gate("first"), shell("code", "echo code > code.txt"), gate("last")],
  });
  await story.push(ci("mine", "z"));
  await story.push(ci("a", "theirs"), "admin", "main");
  story.skip(20);
  await story.say("/approve");
  expect(await story.last()).toContain("push.workflow-files");
  expect(await story.file("code.txt")).toBe("code");

  await story.as("writer").pulls.updateBranch({ ...story.params, pull_number: (await story.pull()).number });
  await story.settled();
  await story.say("/retry");
  expectTranscript(story, "workflow-file-merge");
});

test.each([
  ["damaged", "damaged-state", (text: string) => text.replace('"n":2', '"n":9')],
  ["newer", "newer-state", (text: string) => text.replace(/"format":\d+/, '"format":999')],
])("%s state is refused untouched, and the pull request's roll-up fails", async (_, name, spoil) => {
  const story = await started({ steps: [draft], mayFail: true });
  const ref = "refs/towpath/runs/1";
  const good = `${story.git("show", `${ref}:thread/0.jsonl`)}\n`;
  const spoiled = await story.push({ "thread/0.jsonl": spoil(good) }, "admin", ref);
  await story.say("/status", "writer", story.issue);
  expect(story.git("rev-parse", ref)).toBe(spoiled);
  expect((await story.checks()).towpath).toBe("failure");

  await story.push({ "thread/0.jsonl": good }, "admin", ref);
  await story.say("/retry");
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, name);
});

test("a branch that is deleted just before its pull request is opened is not brought back", async () => {
  const story = await scene({ steps: [draft, gate("look")] });
  const { github, repo } = story.stage;
  const before = () => moveRef(repo, github.actor("writer"), repo.git.refs("refs/heads/towpath/")[0][0], undefined);
  const deleted = github.faults.onRequest({ job: true, method: "POST", path: "/pulls" }, { before, run: true });
  await story.label();
  expect([deleted.hits, repo.git.refs("refs/heads/towpath/"), story.hiddenRefs()]).toEqual([1, [], ["runs/1"]]);
  expect(await story.said()).toEqual([expect.stringContaining("its branch was deleted")]);
});

test("the roll-up does not pass when the last step ends while a request for changes is being acknowledged", async () => {
  const last = held("last", { commit: false });
  const story = await started({ steps: [writes("draft"), gate("look"), last.step], pollMs: 200 });
  const { head } = await story.pull();
  await story.post("/approve");
  await story.until(() => last.attempts().length > 0);
  const { id } = await story.post("/revise Shorter, please.");
  const endStep = async () => {
    last.release();
    // Nothing shows that the job has seen the step end. A shorter wait only makes the test easier to pass.
    await sleep(1500);
  };
  story.stage.github.faults.onRequest({ job: true, path: `/comments/${id}/reactions` }, { run: true, before: endStep });
  await story.until(async () => (await story.reactions(id)).length > 0);
  last.release();
  await story.settled();
  const { data } = await story.as("admin").repos.listCommitStatusesForRef({ ...story.params, ref: head.sha });
  expect(data.filter(({ context, state }) => context === "towpath" && state === "success")).toEqual([]);
  expect(story.stage.agentCalls().at(-1)?.prompt).toContain("Shorter, please.");
});
