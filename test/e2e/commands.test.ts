import { expect, test } from "@jest/globals";
import { expectTranscript, gate, held, scene, shell, started, writes } from "../scenarios/scene.js";

const draft = shell("draft", "echo text > draft.md");

test("with `require_prefix` a bare command is left to other bots; `/choose` and `/revise` pick a gate's own options", async () => {
  const after = shell("after", 'echo "{{ steps.look.output.choice }} {{ steps.next.output.choice }}" > choice.txt');
  const steps = [
    draft,
    gate("look", { options: ["ship it", "hold", "reject"] }),
    gate("next", { options: ["approve", "revise", "reject"] }),
    after,
  ];
  const story = await started({ steps, config: { require_prefix: true } });
  await story.postTogether("/reject", "/towpath choose Ship It.");
  await story.say("/towpath revise");
  expect(await story.file("choice.txt")).toBe("ship it revise");
  expectTranscript(story, "own-options");
});

test("`/retry` corrects an input, a typed verdict is a decision, and a finished issue can be run again", async () => {
  const inputs = { spec: { type: "string" }, word: { type: "string", default: "bad" }, verdict: { default: "" } };
  const look = gate("look", { verdict_input: "verdict", approvers: { users: ["writer2"] } });
  const story = await started({ inputs, steps: [draft, shell("try", "test {{ inputs.word }} = good"), look] });
  await story.postTogether("/retry verdict=approve", "/retry word=good");
  await story.postTogether("/retry verdict=approve", ["/retry verdict=approve", "writer2"]);

  await story.say("/run own word=good", "writer", story.issue);
  expect(await story.pulls()).toHaveLength(2);
  await story.say("/reject", "writer2");
  expect(await story.checks()).toEqual({ towpath: "failure", "towpath/look": "failure" });
  expectTranscript(story, "retry-with-input");
});

test("closing the pull request or the issue, or removing the label or the branch, cancels", async () => {
  const story = await started({ steps: [draft, gate("look")] });
  await story.setState("closed", (await story.pull()).number);
  expect((await story.checks()).towpath).toBe("failure");

  await story.say("/run", "writer", story.issue);
  await story.as("writer").issues.removeLabel({ ...story.params, issue_number: story.issue, name: "towpath:own" });
  await story.settled();

  await story.say("/run", "writer", story.issue);
  await story.as("writer").git.deleteRef({ ...story.params, ref: `heads/${(await story.pull()).head.ref}` });
  await story.sweep();

  await story.say("/run", "writer", story.issue);
  await story.setState("closed");
  expectTranscript(story, "closing");
});

test("closing an issue whose run could not start forgets the request", async () => {
  const story = await scene({ steps: [draft], issue: { body: "" } });
  expect((await story.say("/run")).reply).toContain("issue.empty");
  await story.setState("closed");
  await story.setState("open");
  await story.as("writer").issues.update({ ...story.params, issue_number: story.issue, body: "Now it says." });
  await story.say("/retry");
  expectTranscript(story, "closed-before-start");
});

test("a gate that a reset returns to is not called a new version", async () => {
  const board = { actions: [{ command: "reset", about: "Start over", from: "first", restore: true }] };
  const steps = [shell("a", "echo a > a.txt"), gate("first"), shell("b", "echo b > b.txt"), gate("second")];
  const files = {
    ".specify/workflows/own/workflow.yml": JSON.stringify({ workflow: { id: "own", name: "Own" }, board, steps }),
  };
  const story = await started({ config: { workflow: "own" }, files });
  await story.say("/approve");
  await story.say("/reset");
  expectTranscript(story, "reset-to-gate");
});

test("a review of a run with no branch is not said to be of an older commit", async () => {
  const story = await scene();
  await story.label("towpath:qa");
  expect(await story.last()).toContain("rejected this version");
});

test("a run that finishes in conflict with its base says so", async () => {
  const story = await started({ steps: [draft, gate("look", { covers: "diff" })] });
  await story.push({ "draft.md": "theirs\n" }, "writer2", "main");
  expect((await story.say("/approve")).reply).not.toContain("Merge this pull request");
  expectTranscript(story, "finished-in-conflict");
});

test("`/pause` lets the working step finish, and a `/revise` sent meanwhile reaches the agent", async () => {
  const slow = held("slow");
  const story = await scene({
    pollMs: 200,
    steps: [writes("draft"), slow.step, shell("next", "grep -c Shorter draft.md >> next.txt"), gate("look")],
  });
  await story.label("towpath", "writer", false);
  await story.until(() => slow.attempts().length === 1);
  await story.post("/revise Shorter, please.");
  await story.post("/pause");
  await story.until(async () => (await story.status()).includes("own: paused"));
  expect(await story.status()).toMatch(/will finish first.*⏳ slow/s);
  slow.release();
  await story.settled();
  expect([await story.file("slow.txt"), await story.file("next.txt")]).toEqual(["slow", undefined]);

  await story.say("/continue");
  expect(await story.file("draft.md")).toContain("Shorter, please.");
  // The request took effect before the next step, which therefore saw only the revised draft.
  expect(await story.file("next.txt")).toBe("1");
  expectTranscript(story, "pause");
});

test("a dispatch and a schedule each open an issue for a configured task", async () => {
  const tasks = { tidy: { title: "Tidy up", body: "Tidy the notes.", schedule: "43  5 * * *" } };
  const story = await scene({ steps: [draft, gate("look")], config: { tasks }, mayFail: true });
  const dispatch = { ...story.params, workflow_id: "towpath.yml", ref: "main", inputs: { task: "tidy" } };
  await story.as("writer").actions.createWorkflowDispatch(dispatch);
  await story.settled();
  await story.sweep();
  const { data } = await story.as("admin").pulls.list(story.params);
  expect(data.map(({ head }) => head.ref).sort()).toEqual(["towpath/2-tidy-up", "towpath/4-tidy-up"]);

  await story.as("writer").actions.createWorkflowDispatch({ ...dispatch, inputs: { number: "99" } });
  await story.settled();
  expect(story.jobs().flatMap(({ conclusion, log }) => (conclusion === "failure" ? log : []))).toEqual([
    expect.stringContaining("There is no issue or pull request #99"),
  ]);
});

test("`/cancel` ends a working agent and keeps the finished steps, and the issue can be run again", async () => {
  const story = await scene({
    pollMs: 200,
    steps: [draft, writes("slow"), gate("look")],
    marks: "[[other: sleep 170 unless go]]",
  });
  await story.label("towpath", "writer", false);
  await story.until(() => story.roles().length === 1);
  await story.say("/cancel");
  expect(() => process.kill(story.stage.agentCalls()[0]?.pid as number, 0)).toThrow("ESRCH");
  expect(story.git("show", "towpath/1-search-notes-by-title:draft.md")).toBe("text");

  await story.push({ go: "" }, "admin", "main");
  await story.say("/run", "writer", story.issue);
  expect((await story.pull()).head.ref).toBe("towpath/1-search-notes-by-title-2");
  expectTranscript(story, "cancel");
});
