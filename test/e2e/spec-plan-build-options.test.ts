import { expect, test } from "@jest/globals";
import { type SceneOptions, Story, stageFor, started } from "../scenarios/scene.js";

const withInputs = (inputs: object, more: object = {}) => ({
  config: { workflows: { "spec-plan-build": { inputs } }, ...more },
});
const bug = (options: SceneOptions = {}) => started({ ...options, issue: { type: "Bug" } });
const sessions = (story: Story) => story.stage.agentCalls().map(({ role, session }) => `${role}<${session}`);
const REMEMBER = {
  marks: "[[all: remember]] [[builder: flaw]]",
  secrets: { TOWPATH_SESSION_KEY: "a made-up session key" },
};

test("the Builder and QA each continue their own session, the description forks the Builder's, and `--fresh` starts anew", async () => {
  const story = await bug(REMEMBER);
  expect(sessions(story)).toEqual(["builder<", "qa<", "builder<builder", "qa<qa", "describe<builder builder"]);

  const { number, body } = await story.pull();
  await story
    .as("writer")
    .pulls.update({ ...story.params, pull_number: number, title: "My title", body: `${body}\n\nMy note.` });
  await story.say("/revise --fresh Tidy it.");
  expect(sessions(story).slice(5)).toEqual(["builder<", "qa<qa qa", "describe<builder"]);
  expect(await story.pull()).toMatchObject({
    title: "My title",
    body: expect.stringMatching(/ignores case[\s\S]*My note.$/),
  });
});

test("`fresh_qa`, `fresh_fix` and `with_plan`", async () => {
  const story = await bug({
    ...REMEMBER,
    ...withInputs({ fresh_qa: true, fresh_fix: true, with_plan: true, auto_build: true, auto_describe: false }),
  });
  expect(sessions(story)).toEqual(["planner<", "builder<", "qa<", "builder<", "qa<"]);
});

test("a file that git ignores cannot make the checks pass, the Builder gets their output, and `qa_rounds` bounds the rounds", async () => {
  const story = await bug({
    ...withInputs(
      { qa_rounds: 2, auto_describe: false },
      {
        setup: "mkdir lib && touch lib/installed",
        test: "test -f lib/installed && echo installed && (test ! -f src/search.js || test -f src/lib/x.js)",
      },
    ),
    sandbox: true,
    files: { ".gitignore": "lib/\n" },
    marks: "[[builder: write src/lib/x.js]]",
  });
  expect(story.roles()).toEqual(["builder", "qa", "builder", "qa"]);
  expect(story.stage.agentCalls()[1]?.prompt).toMatch(
    /<checks>\s+These failures are this work's to fix:\s+✗ .*\ninstalled/,
  );
  expect(story.stage.agentCalls()[2]?.prompt).toMatch(/<checks>[^<]*\ninstalled/);
});

test("answers and remarks reach later agents, a revision may change nothing, and a kept request spares QA of the old work", async () => {
  const spec = "specs/001-search-notes-by-title/spec.md";
  const marks = `[[builder: ask]] [[builder: write ${spec} New]]`;
  const story = await started({ ...withInputs({ auto_build: true, auto_describe: false }), marks });
  await story.say("/plan Use ZEBRA.");
  await story.post("/revise Rename the variable.");
  await story.say("/answer 1: OKAPI 2b");
  expect(story.roles()).toEqual(["spec", "planner", "builder", "builder"]);
  expect(story.stage.agentCalls()[1]?.prompt).toContain("Use ZEBRA.");

  expect(await story.last()).toContain("Review the spec");
  await story.say("/approve");
  expect(story.roles().slice(4)).toEqual(["planner", "builder", "qa"]);
  expect(story.stage.agentCalls().at(-1)?.prompt).toMatch(/ZEBRA[\s\S]*OKAPI/);
  expect(await story.file("src/search.js")).toContain("Rename the variable.");

  const { sha } = (await story.pull()).head;
  await story.say("/revise Why is this safe? [[builder: idle]]");
  expect([(await story.pull()).head.sha, await story.last()]).toEqual([
    sha,
    expect.stringContaining("Review the code"),
  ]);
  expect(await story.status()).toContain("Its last round changed nothing");
});

test("a long report is cut with a link to the whole; a reset leaves a file that a person edited; `/qa` cannot replace the run", async () => {
  const story = await bug({
    ...withInputs({ auto_describe: false, qa_after_change: false }),
    marks: "[[qa: remarks 40]]",
  });
  const report = (await story.said()).find((body) => body.includes("QA review: Approved")) as string;
  const [, commit, path] = /whole report\]\(.*\/blob\/(\w{40})\/(.*)\)/.exec(report) ?? [];
  expect([report.length < 60_000, report.includes("Remark 39")]).toEqual([true, false]);
  expect(story.git("show", `${commit}:${path}`)).toContain("Remark 39");

  await story.push({
    "src/search.js":
      "export const search = (notes, text) => notes.filter((n) => n.title.toLowerCase().includes(text.toLowerCase()));\n",
  });
  expect((await story.say("/reset implementation")).reply).toMatch(/left `src\/search.js` unchanged/);
  expect([await story.file("test/search.test.js"), await story.file("src/search.js")]).toEqual([
    undefined,
    expect.stringContaining("(n) =>"),
  ]);

  await story.post("/cancel");
  expect((await story.say("/qa")).reactions).toEqual(["confused"]);
  expect((await story.checks()).towpath).toBe("failure");
});

test("`merge: auto` turns on auto-merge while CI is pending, and off again when the code changes", async () => {
  const story = await bug({
    ...withInputs({ auto_describe: false }, { merge: "auto", merge_method: "merge" }),
    settings: { allowAutoMerge: true },
  });
  const admin = story.as("admin");
  const parameters = { strict_required_status_checks_policy: false, required_status_checks: [{ context: "ci" }] };
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
  await admin.repos.createRepoRuleset({
    ...story.params,
    name: "CI",
    enforcement: "active",
    conditions,
    rules: [{ type: "required_status_checks", parameters }],
  });
  await admin.repos.createCommitStatus({
    ...story.params,
    sha: (await story.pull()).head.sha,
    context: "ci",
    state: "pending",
  });
  await story.say("/approve");
  expect((await story.pull()).auto_merge?.merge_method).toBe("merge");
  await story.push({ "late.txt": "Nobody approved this.\n" });
  expect([(await story.pull()).auto_merge, (await story.checks()).towpath]).toEqual([null, "pending"]);
});

test("`/qa` on a person's pull request cannot be approved over a failing check, and merges no base into it", async () => {
  const story = await Story.onPull(await stageFor({ config: { test: "test ! -f a.txt" } }), "mine", { "a.txt": "a\n" });
  const { sha } = (await story.pull()).head;
  await story.push({ "b.txt": "b\n" }, "admin", "main");
  await story.say("/qa");
  expect((await story.say("/approve")).reply).toContain("gate.checks-failing");
  expect((await story.pull()).head.sha).toBe(sha);
});

test("`/fix`, `/goal` and `/describe` each set their agents to work", async () => {
  const story = await bug({
    ...withInputs({ auto_fix: false, auto_describe: false }),
    marks: "[[builder: flaw unless src/search.js]]",
  });
  for (const command of ["/fix", "/goal It is tidy.", "/describe"]) await story.say(command);
  expect(story.roles().join(" ")).toBe("builder qa builder qa builder goal qa describe");
});
