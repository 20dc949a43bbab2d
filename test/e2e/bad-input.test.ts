import { expect, test } from "@jest/globals";
import { expectTranscript, gate, type Story, scene, started, workflowFile, writes } from "../scenarios/scene.js";

const steps = [writes("draft"), gate("look")];

async function expectToCarryOn(story: Story) {
  await story.say("/retry");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/look": "pending" });
}

test("an invalid workflow", async () => {
  const story = await started({ steps: [{ id: "draft", type: "promt" }] });
  await story.push(workflowFile("own", steps, { spec: { type: "string" } }), "admin", "main");
  await expectToCarryOn(story);
  expectTranscript(story, "invalid-workflow");
});

test("an invalid configuration", async () => {
  const story = await started({ steps, config: { budjet: { cost: 5 } } });
  await story.push({ ".github/towpath.yml": story.stage.configText.replace("budjet", "budget") }, "admin", "main");
  await expectToCarryOn(story);
  expectTranscript(story, "invalid-configuration");
});

test("a configuration with 60,000 keys is refused", async () => {
  const story = await scene({ steps });
  const text = Array.from({ length: 60_000 }, (_, index) => `key${index}: 1\n`).join("");
  await story.push({ ".github/towpath.yml": text }, "admin", "main");
  await story.label();
  expect([story.roles(), await story.last()]).toEqual([[], expect.stringContaining("over the limit of 256 KiB")]);
});

test("a glob or a comment past its limit is refused, and a glob with many stars is matched", async () => {
  const story = await started({ steps: [writes("draft", "draft.md", { paths: "a/!(b)/!(c)" })] });
  expect(await story.last()).toContain('is over the limit of one "!( )"');
  const name = "a".repeat(60);
  const stars = { paths: [`${"*a".repeat(15)}*b`, name] };
  const files = workflowFile("own", [writes("draft", name, stars), gate("look")], { spec: { type: "string" } });
  await story.push(files, "admin", "main");
  await expectToCarryOn(story);
  expect((await story.say(`/revise x${"<?".repeat(32_000)}`)).reply).toContain("text.too-complex");
});

test("a decision waits, and is not lost, while the configuration is invalid", async () => {
  const story = await started({ steps });
  await story.configure({ gates: 5 });
  await story.say("/approve");
  expect((await story.checks()).towpath).toBe("pending");
  await story.configure({});
  await story.say("/retry");
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "decision-waits");
});

test("a missing model key", async () => {
  const story = await started({ steps, config: { agents: {} } });
  await story.configure({ agents: { claude: { command: ["sh", "-c", "echo text > draft.md"] } } });
  await expectToCarryOn(story);
  expectTranscript(story, "missing-key");
});

test("an empty issue", async () => {
  const story = await started({ steps, issue: { body: "<!-- Say what you want. -->\r\n" } });
  await story.as("writer").issues.update({ ...story.params, issue_number: story.issue, body: "Now it says." });
  await expectToCarryOn(story);
  expect(story.stage.agentCalls()[0]?.prompt).toContain("Now it says.");
  expectTranscript(story, "empty-issue");
});

test("a repository that forbids Actions to open pull requests", async () => {
  const story = await started({ steps, settings: { actionsCanCreatePullRequests: false } });
  story.stage.repo.settings.actionsCanCreatePullRequests = true;
  await expectToCarryOn(story);
  expect(story.roles()).toHaveLength(1);
  expectTranscript(story, "no-pull-requests");
});

test("an agent that exits 0 without its files", async () => {
  const story = await started({ steps, marks: "[[other: idle unless fixed.txt]]" });
  expect(story.stage.agentCalls().map(({ prompt }) => prompt.includes("# Repair"))).toEqual([false, true]);
  await story.push({ "fixed.txt": "yes" }, "admin", "main");
  await expectToCarryOn(story);
  expectTranscript(story, "missing-files");
});

test("a workflow that does not exist, and an input that is missing", async () => {
  const story = await started({
    steps,
    inputs: { spec: { type: "string" }, size: { type: "number", required: true } },
  });
  await story.say("/run nope");
  await story.say("/run own sise=2");
  await story.say("/run own size=2");
  expectTranscript(story, "unknown-workflow-and-input");
});
