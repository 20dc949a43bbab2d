import { describe, expect, test } from "@jest/globals";
import { renameBranch, retargetPull } from "../local-github/index.js";
import { expectTranscript, gate, held, MODES, Story, scene, shell, stageFor } from "../scenarios/scene.js";

const draft = shell("draft", "echo text > draft.md");
const last = gate("last", { covers: "diff" });

/** `release` lacks a commit of `main`, and `twin` has them all. */
async function withBranches(options: Parameters<typeof scene>[0]) {
  const story = await scene(options);
  await story.push({ "RELEASE.md": "1.0\n" }, "admin", "release");
  await story.push({ "unreleased.js": "2\n" }, "admin", "main");
  await story.push({ "twin.md": "twin\n" }, "admin", "twin");
  return story;
}

describe.each(MODES)("$mode", ({ app }) => {
  test("a result holds for its diff: a rename voids nothing, and a base that brings files in has them shown", async () => {
    const story = await withBranches({ app, steps: [draft, last] });
    await story.label();
    await story.say("/approve");
    await story.renameBranch("main", "trunk");
    await story.push({ "other.md": "a colleague's\n" }, "admin", "trunk");
    await story.retarget("twin");
    expect((await story.checks()).towpath).toBe("success");

    await story.retarget("release");
    expect((await story.checks()).towpath).toBe("pending");
    expect([await story.file("RELEASE.md"), await story.file("other.md")]).toEqual(["1.0", undefined]);
    await story.say("/approve");
    expect((await story.checks()).towpath).toBe("success");
    expectTranscript(story, "retargeted");
  });
});

test("a retarget while a step works keeps the old base out, and the steps see the new one", async () => {
  const work = held("work");
  const look = shell("look", "git diff --name-only --merge-base {{ context.base }} > seen.txt", { covers: "diff" });
  const story = await withBranches({ steps: [draft, gate("first"), work.step, look, last] });
  await story.label();
  await story.post("/approve");
  await story.until(() => work.attempts().length > 0);
  const { github, repo } = story.stage;
  await repo.push("admin", { files: { "newer.js": "3\n" } });
  retargetPull(repo, github.actor("writer"), repo.pulls[0], "release");
  work.release();
  await story.settled();
  expect([await story.file("newer.js"), await story.file("RELEASE.md")]).toEqual([undefined, "1.0"]);
  expect(await story.file("seen.txt")).toContain("unreleased.js");
  expect(await story.last()).toContain("The files");
});

test("a retarget just before the merge stops it, until the new diff is approved", async () => {
  const story = await withBranches({ steps: [draft, last], config: { merge: "when-green" } });
  const { github, repo } = story.stage;
  await story.label();
  await story
    .as("admin")
    .repos.createCommitStatus({ ...story.params, sha: (await story.pull()).head.sha, state: "success" });
  await story
    .as("admin")
    .git.createRef({ ...story.params, ref: "refs/heads/old", sha: story.git("rev-parse", "main^") });
  const before = () => retargetPull(repo, github.actor("writer"), repo.pulls[0], "old");
  github.faults.onRequest({ job: true, method: "GET", path: "/check-runs" }, { before, run: true });
  await story.say("/approve");
  expect([(await story.pull()).merged_at, (await story.checks()).towpath]).toEqual([null, "pending"]);
  await story.say("/approve");
  expect((await story.pull()).merged_at).not.toBeNull();
});

test("an approval of a commit that no gate has shown does not hold for a base that comes before the gate ends", async () => {
  const story = await withBranches({ steps: [draft, last], mayFail: true });
  const { faults } = story.stage.github;
  await story.label();
  faults.dropEvents("pull_request.synchronize");
  const pushed = await story.push({ "draft.md": "mine\n" });
  faults.onRequest({ job: true, kind: "push" }, { kill: "after" });
  await story.say(`/approve ${pushed}`);

  await story.retarget("release");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/last": "pending" });
  expect(await story.last()).toContain("`unreleased.js`");
});

test("on a person's pull request, a base that is merged or force-pushed voids votes and an override", async () => {
  const stage = await stageFor({ steps: [gate("last", { covers: "diff", approvers: { count: 2 } })] });
  const lower = await Story.onPull(stage, "lower", { "lower.md": "lower\n" });
  await stage.repo.push("writer", {
    branch: "upper",
    from: "lower",
    files: { "lower.md": "lower\n", "upper.md": "1\n" },
  });
  const story = await Story.onPull(stage, "upper", { "upper.md": "2\n" });
  await story.retarget("lower");
  await story.label();
  await story.say("/approve");
  stage.repo.settings.deleteBranchOnMerge = true;
  await story.as("admin").pulls.merge({ ...story.params, pull_number: lower.issue, merge_method: "squash" });
  await story.settled();
  expect(await story.last()).toContain("Against `main` as it is now, the diff is different in `lower.md`.");
  stage.skip(120);
  expect((await story.say("/approve", "writer2")).reply).toContain("Counted: 1 of 2");

  await story.say("/cancel");
  await story
    .as("writer")
    .git.createRef({ ...story.params, ref: "refs/heads/side", sha: story.git("rev-parse", "upper^") });
  await story.retarget("side");
  stage.skip(5);
  await story.say(`/override ${(await story.pull()).head.sha.slice(0, 7)} Urgent.`, "admin");
  expect((await story.checks()).towpath).toBe("success");
  await stage.repo.push("writer", { branch: "side", from: "main", force: true, files: { "side.md": "" } });
  await story.sweep();
  expect([(await story.checks()).towpath, await story.last()]).toEqual([
    "failure",
    expect.stringContaining("The override no longer holds"),
  ]);
});

test("a base that is renamed before the pull request exists is followed", async () => {
  const story = await withBranches({ steps: [draft, last], config: { base: "release" } });
  const { github, repo } = story.stage;
  const before = () => renameBranch(repo, github.actor("admin"), "release", "stable");
  github.faults.onRequest({ job: true, method: "POST", path: "/pulls" }, { before, run: true });
  await story.label();
  expect([(await story.pull()).base.ref, await story.file("unreleased.js")]).toEqual(["stable", undefined]);
  expect(await story.said()).toEqual([expect.stringContaining("Decide last.")]);
});

test("/run chooses a base among the repository's own branches, and rules still come from the default branch", async () => {
  const story = await withBranches({ steps: [gate("first", { covers: ["*.js"] }), draft, last] });
  const { repo } = story.stage;
  await story.push({ ".specify/workflows/own/workflow.yml": "broken" }, "admin", "release");
  await repo.push("admin", { branch: "refs/tags/v1", files: { tagged: "" } });
  await repo.push("admin", { branch: "towpath/9-other", files: { other: "" } });
  const refused = ["missing", "v1", "someone:main", "refs/pull/1/head", "towpath/9-other", "refs/towpath/runs/1", "*"];
  await story.postTogether(...refused.map((name) => `/run base=${name}`), "/retry base=origin/release");
  await story.say("/approve");
  await story.say("/approve");
  expect([(await story.pull()).base.ref, await story.file("unreleased.js")]).toEqual(["release", undefined]);
  await story.say("/run base=twin");
  expectTranscript(story, "chosen");
});

test("a workflow's own input named base is not the branch, and a deleted base pauses the run", async () => {
  const steps = [gate("first"), shell("draft", "echo {{ inputs.base }} > draft.md")];
  const story = await withBranches({ steps, inputs: { base: { type: "string" } }, config: { base: "release" } });
  expect((await story.say("/run base=16")).reply).toContain("`base` went to the workflow's input");
  const { data } = await story.as("admin").git.getRef({ ...story.params, ref: "heads/release" });
  await story.as("admin").git.deleteRef({ ...story.params, ref: "heads/release" });
  expect((await story.say("/approve")).reply).toContain("base.gone");
  await story.as("admin").git.createRef({ ...story.params, ref: data.ref, sha: data.object.sha });
  await story.say("/retry");
  expect([await story.file("draft.md"), await story.file("unreleased.js")]).toEqual(["16", undefined]);
});
