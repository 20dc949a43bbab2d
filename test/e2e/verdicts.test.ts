import { describe, expect, test } from "@jest/globals";
import { SPEC_KIT } from "../playground/scripted/spec-kit-files.js";
import { expectTranscript, gate, MODES, Story, shell, stageFor, started, writes } from "../scenarios/scene.js";

const FLAWED = { "src/search.js": "export const search = (notes) => notes.filter(Boolean);\n" };
const FIXED = { "src/search.js": "export const search = (notes, text) => text.toLowerCase();\n" };
const TEST = "test ! -f broken || { printf '\\033[31mFAIL\\033[0m search\\n'; exit 1; }";

test("a review of an older commit reads as that, and a push neither pays for another nor writes to anyone", async () => {
  const story = await Story.onPull(await stageFor({ config: { test: TEST } }), "mine", FLAWED);
  await story.say("/qa");
  const afterRejection = await story.said();
  await story.push(FIXED);
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/qa": "pending" });
  expect(await story.said()).toEqual(afterRejection);

  await story.say("/qa Look at ZEBRA.");
  expect(story.stage.agentCalls()[1]?.prompt).toContain("ZEBRA");
  const afterApproval = await story.said();
  await story.push(FLAWED);
  expect(await story.checks()).toEqual({ towpath: "success", "towpath/checks": "success", "towpath/qa": "pending" });
  expect(await story.said()).toEqual(afterApproval);

  await story.push({ broken: "yes\n" });
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/checks": "failure" });
  expect(await story.last()).toContain("FAIL search");
  const { reply } = await story.say(`/approve ${(await story.pull()).head.sha}`);
  expect(reply).toContain("Push a fix, or send `/retry` to run the check again.");
  const beforeReview = await story.said();
  await story.review("REQUEST_CHANGES", "writer2", { body: "Please rename it." });
  expect(await story.said()).toEqual(beforeReview);
  await story.push({ broken: null });
  const failing = [...story.stage.repo.comments.values()].filter(({ body }) => body.includes("has not passed"));
  expect(failing.map(({ minimizedReason }) => minimizedReason)).toEqual(["outdated", "outdated"]);
  expect([(await story.checks()).towpath, story.roles()]).toEqual(["success", ["qa", "qa"]]);
  expectTranscript(story, "older-review");
});

test("a review holds for its diff: through a clean merge of the base, and not through a retarget", async () => {
  const stage = await stageFor({ config: { test: null } });
  await stage.repo.push("admin", { branch: "release", files: { "RELEASE.md": "1.0\n" } });
  await stage.repo.push("admin", { files: { "unreleased.js": "2\n" } });
  const story = await Story.onPull(stage, "mine", FIXED);
  await story.say("/qa");
  const said = await story.said();
  await story.retarget("release");
  expect((await story.checks())["towpath/qa"]).toBe("pending");
  expect(await story.status()).toContain("against an earlier base");
  await story.retarget("main");
  expect((await story.checks())["towpath/qa"]).toBe("success");

  await story.push({ "harmless.txt": "yes\n" }, "admin", "main");
  await story.as("writer").pulls.updateBranch({ ...story.params, pull_number: story.issue });
  await story.settled();
  await story.review("REQUEST_CHANGES", "writer2", { body: "Please rename it." });
  expect(await story.checks()).toEqual({ towpath: "success", "towpath/qa": "success" });
  expect([await story.said(), story.roles()]).toEqual([said, ["qa"]]);
});

test("`speckit` runs the tests, and never calls broken or unseen work ready", async () => {
  const story = await started({ files: SPEC_KIT, config: { workflow: "speckit", test: TEST } });
  await story.say("/approve");
  await story.say("/approve");
  const plan = "specs/001-search-notes-by-title/plan.md";
  const pushWithTypo = async (files: Record<string, string | null>) =>
    story.push({ [plan]: `${await story.file(plan)}\nA typo.\n`, ...files });
  const keep = async (commit: string) => (await story.say(`/approve ${commit} --keep`)).reply;

  expect(await keep(await pushWithTypo({ broken: "yes\n" }))).toMatch(/does not pass.*Push a fix.*FAIL search/s);
  expect(await story.checks()).toMatchObject({ towpath: "failure", "towpath/project-checks": "failure" });
  await story.push({ broken: null });
  expect((await story.checks()).towpath).toBe("success");
  const failing = [...story.stage.repo.comments.values()].filter(({ body }) => body.includes("did not pass on"));
  expect(failing.map(({ minimizedReason }) => minimizedReason)).toEqual(["outdated"]);

  expect(await keep(await pushWithTypo({ "more.js": "1\n" }))).toContain(
    "Nobody has been asked to review the final changes",
  );
  const sha = await pushWithTypo({ "more.js": "2\n" });
  await story.as("admin").repos.createCommitStatus({ ...story.params, sha, context: "ci", state: "failure" });
  await story.settled();
  const reply = await keep(sha);
  expect(reply).toMatch(/but CI failed.*`ci` failed on/s);
  expect(reply).not.toMatch(/merge this pull request/i);
}, 600_000);

test("an approval survives a clean merge of the base, and a test result does not", async () => {
  const checks = shell("checks", "test ! -f broken", { covers: "diff", commit: false, continue_on_error: true });
  const story = await started({ steps: [writes("build"), checks, gate("review", { covers: "diff" })] });
  await story.say("/approve");
  const updateBranch = async (files: Record<string, string>) => {
    await story.push(files, "admin", "main");
    await story.as("writer").pulls.updateBranch({ ...story.params, pull_number: (await story.pull()).number });
    await story.settled();
  };
  const said = await story.said();
  await updateBranch({ "harmless.txt": "yes\n" });
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/review": "success" });
  expect(await story.said()).toEqual(said);

  await updateBranch({ broken: "yes\n" });
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/checks": "failure" });
});

test("without a `test` command, nothing says that tests passed", async () => {
  const story = await started({ config: { test: null }, issue: { type: "Bug" } });
  expect(await story.last()).toContain("No tests were run.");
  expect(story.stage.agentCalls()[1]?.prompt).toMatch(/<checks>\s+No tests were run/);
  await story.say("/approve");
  expect(await story.checks()).toEqual({ towpath: "success", "towpath/qa": "success", "towpath/review": "success" });
  expectTranscript(story, "no-tests");
});

describe.each(MODES)("$mode", ({ app }) => {
  test("withdrawing a review lets a person's pull request pass as one without a run, at later pushes too", async () => {
    const story = await Story.onPull(await stageFor({ app }), "mine", FLAWED);
    await story.label("towpath:qa");
    if (app) await story.say("/cancel");
    else {
      await story.as("writer").issues.removeLabel({ ...story.params, issue_number: story.issue, name: "towpath:qa" });
      await story.settled();
    }
    const { towpath, ...others } = await story.checks();
    // Only a check run can say that it is no result.
    expect([towpath, ...new Set(Object.values(others))]).toEqual(["success", app ? "neutral" : "success"]);
    await story.push(FIXED);
    expect([await story.checks(), story.roles()]).toEqual([{ towpath: "success" }, ["qa"]]);
    expectTranscript(story, "withdrawn");
  });
});

test("withdrawing is no way around a gate's rules, a required check or another workflow's run", async () => {
  const stage = await stageFor({
    config: { gates: { accept: { role: "admin" } } },
    steps: [writes("build"), gate("review")],
  });
  const story = await Story.onPull(stage, "mine", FLAWED);
  await story.say("/qa");
  expect((await story.say("/cancel")).reply).toContain("decided by an admin");
  expect((await story.checks()).towpath).toBe("failure");

  const parameters = {
    strict_required_status_checks_policy: false,
    required_status_checks: [{ context: "towpath/qa" }],
  };
  const { data: ruleset } = await story.as("admin").repos.createRepoRuleset({
    ...story.params,
    name: "QA",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    rules: [{ type: "required_status_checks", parameters }],
  });
  expect((await story.say("/cancel", "admin")).reply).toContain("require the check `towpath/qa`");
  await story.as("admin").repos.deleteRepoRuleset({ ...story.params, ruleset_id: ruleset.id });
  await story.say("/cancel", "admin");
  expect((await story.checks()).towpath).toBe("success");

  for (const command of ["/run own", "/cancel", "/run qa"]) await story.say(command);
  await story.say("/cancel", "admin");
  expect((await story.checks()).towpath).toBe("failure");
});

test("`/reject` at a gate that is skipped on rejection accepts nothing", async () => {
  const review = {
    id: "qa",
    type: "prompt",
    prompt: "# Role: QA\n{{ inputs.spec }}",
    read_only: true,
    result: "review",
  };
  const steps = [writes("build"), { ...review, covers: "diff" }, gate("accept", { on_reject: "skip" })];
  const story = await started({ steps, marks: "[[qa: reject]]" });
  expect((await story.say("/reject")).reply).toContain("does not pass");
  expect(await story.checks()).toEqual({ towpath: "failure", "towpath/qa": "failure", "towpath/accept": "failure" });
});
