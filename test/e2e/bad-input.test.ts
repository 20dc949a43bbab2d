import { expect, test } from "@jest/globals";
import { gate, type Story, started, workflowFile, writes } from "../scenarios/scene.js";

const steps = [writes("draft"), gate("look")];

async function expectOneComment(story: Story, ...words: string[]) {
  const said = await story.said();
  expect(said).toHaveLength(1);
  for (const word of [...words, "**Next:**", "`/retry`"]) expect(said[0]).toContain(word);
}

async function expectToCarryOn(story: Story) {
  await story.say("/retry");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/look": "pending" });
  expect(await story.last()).toContain("Decide look.");
}

test("an invalid workflow", async () => {
  const story = await started({ steps: [{ id: "draft", type: "promt" }] });
  await expectOneComment(story, ".specify/workflows/own/workflow.yml:", "promt", "workflow.invalid");
  await story.push(workflowFile("own", steps, { spec: { type: "string" } }), "admin", "main");
  await expectToCarryOn(story);
});

test("an invalid configuration", async () => {
  const story = await started({ steps, config: { budjet: { cost: 5 } } });
  await expectOneComment(story, "budjet", "budget", "config.invalid");
  await story.push({ ".github/towpath.yml": story.stage.configText.replace("budjet", "budget") }, "admin", "main");
  await expectToCarryOn(story);
});

test("a decision waits, and is not lost, while the configuration is invalid", async () => {
  const story = await started({ steps });
  await story.configure({ gates: 5 });
  expect((await story.say("/approve")).replies).toEqual([expect.stringContaining("config.invalid")]);
  expect((await story.checks()).towpath).toBe("pending");
  await story.configure({});
  await story.say("/retry");
  expect((await story.checks()).towpath).toBe("success");
});

test("a missing model key", async () => {
  const story = await started({ steps, config: { agents: {} } });
  await expectOneComment(story, "ANTHROPIC_API_KEY", "agent.key-missing");
  await story.configure({ agents: { claude: { command: ["sh", "-c", "echo text > draft.md"] } } });
  await expectToCarryOn(story);
});

test("an empty issue", async () => {
  const story = await started({ steps, issue: { body: "<!-- Say what you want. -->\r\n" } });
  await expectOneComment(story, "issue.empty");
  await story.as("writer").issues.update({ ...story.params, issue_number: story.issue, body: "Now it says." });
  await expectToCarryOn(story);
  expect(story.stage.agentCalls()[0]?.prompt).toContain("Now it says.");
});

test("a repository that forbids Actions to open pull requests", async () => {
  const story = await started({ steps, settings: { actionsCanCreatePullRequests: false } });
  await expectOneComment(
    story,
    "Allow GitHub Actions to create and approve pull requests",
    "/compare/main...towpath/1-",
  );
  story.stage.repo.settings.actionsCanCreatePullRequests = true;
  await expectToCarryOn(story);
  expect(story.roles()).toHaveLength(1);
});

test("an agent that exits 0 without its files", async () => {
  const story = await started({ steps, marks: "[[other: idle unless mended.txt]]" });
  await expectOneComment(story, "did not write `draft.md`", "step.files");
  expect(story.stage.agentCalls().map(({ prompt }) => prompt.includes("# Repair"))).toEqual([false, true]);
  await story.push({ "mended.txt": "yes" }, "admin", "main");
  await expectToCarryOn(story);
});

test("a workflow that does not exist, and an input that is missing", async () => {
  const story = await started({
    steps,
    inputs: { spec: { type: "string" }, size: { type: "number", required: true } },
  });
  expect(await story.said()).toEqual([expect.stringContaining('`/retry size="…"`')]);
  expect((await story.say("/run nope")).reply).toMatch(/workflow.not-found/);
  expect((await story.say("/run own sise=2")).reply).toContain('no input "sise"');
  await story.say("/run own size=2");
  expect(await story.last()).toContain("Decide look.");
});
