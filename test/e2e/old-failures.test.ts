import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { SPEC_KIT } from "../playground/scripted/spec-kit-files.js";
import { expectTranscript, REQUEST, Story, stageFor, started } from "../scenarios/scene.js";

const folder = mkdtempSync(join(tmpdir(), "towpath-old-"));
afterAll(() => rmSync(folder, { recursive: true }));

const failing = (name: string, unless = "false") =>
  `import test from "node:test";\nimport fs from "node:fs";\ntest("${name}", () => { if (!(${unless})) throw new Error("no"); });\n`;
const OLD = { "test/old.test.js": failing("converts time zones") };
// Newer versions of Node have another default reporter, whose names hold the file.
const TAP = { test: "node --test --test-reporter=tap" };
const BUG = { labels: ["bug"] };
const builds = (story: Story) => story.stage.agentCalls().filter(({ prompt }) => prompt.includes("Build this change"));

async function describeCheck(story: Story, name = "towpath/checks") {
  const ref = (await story.pull()).head.sha;
  const { data } = await story.as("admin").repos.getCombinedStatusForRef({ ...story.params, ref });
  const status = data.statuses.find(({ context }) => context === name);
  return `${status?.state}: ${status?.description}`;
}

test("a failure that the base has is named, costs no second build, and can be accepted; a later one cannot", async () => {
  const log = join(folder, "runs");
  const config = { test: `git rev-parse HEAD >> ${log}; cat *.tap; exit 1` };
  const story = await started({
    files: { "old.tap": "not ok 1 - converts time zones\n  error: 'off by one hour'\n" },
    issue: BUG,
    config,
  });
  expect(builds(story)).toHaveLength(1);
  expect(await describeCheck(story)).toBe("failure: Failed as on the base: converts time zones");
  await story.say("/retry");
  await story.say("/approve");
  expect(await describeCheck(story)).toBe("success: Failed as on the base, accepted by a person: converts time zones");
  expectTranscript(story, "accepted");

  await story.push({ "new.tap": "not ok 2 - sorts by date\n  error: 'no'\n" });
  expect(builds(story).at(-1)?.prompt).toMatch(/this work's to fix:\n\n✗ sorts by date\n[\s\S]*error: 'no'/);
  expect((await story.say("/approve")).reply).toContain("gate.checks-failing");
  const base = story.git("rev-parse", "main");
  expect(readFileSync(log, "utf8").split(base)).toHaveLength(2);
});

test("an acceptance outlasts a merge of the base that leaves the same failures", async () => {
  const story = await started({ files: OLD, issue: BUG });
  await story.push({ "other.txt": "other\n" }, "admin", "main");
  await story.say("/approve");
  const pull_number = (await story.pull()).number;
  await story.as("writer").pulls.updateBranch({ ...story.params, pull_number });
  await story.settled();
  expect(await story.file("other.txt")).toBe("other");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/checks": "success" });
});

test("a new failure does not hide behind lint that fails on the base", async () => {
  const scripts = { test: "sh lint.sh && node --test --test-reporter=tap" };
  const files = {
    "package.json": JSON.stringify({ type: "module", scripts }),
    "lint.sh": "echo old.js:1:1 unused; exit 1",
  };
  const marks = "[[builder: break unless src/search.js]]";
  const story = await started({ files, marks, issue: BUG, config: { test: "npm test" }, sandbox: true });
  expect(builds(story)).toHaveLength(2);
  expect(builds(story)[1]?.prompt).toContain("this work's to fix:\n\n✗ finds a note by its title");
  expect(await story.last()).toContain("failed, as it does on the base branch:** `sh lint.sh`");
});

test("a new failure does not hide behind an old one at which the runner is told to stop", async () => {
  const files = {
    "run.sh":
      'for file in *.out; do cat "$file"; [ "$1" = -failfast ] && break; done; printf "FAIL\\tnotes\\n"; exit 1',
    "a.out": "--- FAIL: TestOld (0.00s)\n",
  };
  const stage = await stageFor({ files, config: { test: "sh run.sh -failfast" } });
  const story = await Story.onPull(stage, "mine", { "b.out": "--- FAIL: TestNew (0.00s)\n" });
  await story.say("/qa");
  expect(await describeCheck(story)).toBe("failure: Failed");
  expect(stage.agentCalls().at(-1)?.prompt).toContain("this work's to fix:\n\n✗ notes > TestNew");
});

test("an old failure that the request names goes to the Builder", async () => {
  const issue = { ...BUG, body: `${REQUEST} The test "Converts time zones" shows it.` };
  const config = { ...TAP, workflows: { "spec-plan-build": { inputs: { qa_rounds: 2 } } } };
  const story = await started({ files: OLD, issue, config });
  expect(builds(story)[1]?.prompt).toContain("the request names them:\n\n✗ converts time zones");
});

test.each([
  ["It should work on long titles.", 1],
  ["The test `should work` shows it.", 2],
])("a test named in plain words counts as named only when it is set off: %s", async (words, count) => {
  const issue = { ...BUG, body: `${REQUEST} ${words}` };
  const config = { ...TAP, workflows: { "spec-plan-build": { inputs: { qa_rounds: 2 } } } };
  const story = await started({ files: { "test/old.test.js": failing("should work") }, issue, config });
  expect(builds(story)).toHaveLength(count);
});

test("the Builder is told once why its work breaks set-up, though the cause comes before a long usage text", async () => {
  const setup = "if [ -e src/search.js ]; then echo Missing from the lock file; seq -f 'Option %g' 900; exit 1; fi";
  const config = { ...TAP, setup, workflows: { "spec-plan-build": { inputs: { qa_rounds: 2 } } } };
  const prompt = builds(await started({ issue: BUG, config }))[1]?.prompt;
  expect(prompt?.match(/^(?:Missing from the lock file|Option 900|# Set-up fails)$/gm)).toHaveLength(3);
});

test("a test that passes on a second try, in a clean clone, is flaky, and the work's only if it is new", async () => {
  const mark = JSON.stringify(join(folder, "tried"));
  const once = `!fs.existsSync("src/search.js") || fs.existsSync(${mark}) || fs.writeFileSync(${mark}, "")`;
  const story = await started({
    files: { "test/race.test.js": failing("wins the race", once) },
    issue: BUG,
    config: TAP,
  });
  expect(builds(story)).toHaveLength(1);
  expect(await describeCheck(story)).toBe("success: Passed on a second try. Flaky: wins the race");
  expect(await story.last()).toContain("**Flaky:** `wins the race`");

  const leftOver = `fs.existsSync("cache") || fs.writeFileSync("cache", "")`;
  const review = await Story.onPull(story.stage, "mine", { "test/cache.test.js": failing("needs a cache", leftOver) });
  await review.say("/qa");
  expect(await describeCheck(review)).toBe("failure: Failed");

  rmSync(JSON.parse(mark));
  const secondTime = `fs.existsSync(${mark}) || fs.writeFileSync(${mark}, "")`;
  const racing = await Story.onPull(story.stage, "racing", { "test/new.test.js": failing("is in time", secondTime) });
  await racing.say("/qa");
  expect(await describeCheck(racing)).toBe("failure: Failed");
  expect(story.stage.agentCalls().at(-1)?.prompt).toContain("✗ is in time\nThis new test failed, then passed");
});

test("`/qa` lets a person accept the base's failures on their own pull request", async () => {
  const story = await Story.onPull(await stageFor({ files: OLD }), "mine", { "src/search.js": "// toLowerCase\n" });
  expect((await story.say("/qa")).reply).toContain("Some checks already fail on the base");
  await story.say("/approve");
  expect(await describeCheck(story, "towpath")).toContain(
    'success: Finished, but "Run the project\'s checks" fails as on',
  );
});

test("`speckit` asks a person to accept the base's failures", async () => {
  const story = await started({ files: { ...SPEC_KIT, ...OLD }, config: { ...TAP, workflow: "speckit" } });
  await story.say("/approve");
  await story.say("/approve");
  expect(await story.last()).toContain("Accept the tests that failed before");
  expect((await story.checks()).towpath).not.toBe("success");
  await story.say("/approve");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/project-checks": "success" });
});
