import { expect, test } from "@jest/globals";
import { expectTranscript, gate, held, scene, shell, started, writes } from "./scene.js";

const draft = shell("draft", "echo text > draft.md");

test("ordinary comments start no job; bots and code never command; slips, edits and outsiders get a reason", async () => {
  const story = await started({ steps: [draft, gate("look")] });
  for (const body of ["Looks good, /approve later.", "> /approve", "```\n/approve\n```"]) await story.say(body);
  expect(story.jobs()).toHaveLength(1);

  story.stage.github.faults.holdEvents();
  story.stage.github.addUser("other[bot]", "write", { type: "Bot" });
  await story.post("/approve", "other[bot]");
  await story.post("    /approve");
  await story.post("/aprove");
  const edited = await story.post("/status");
  story.skip(2);
  await story.as("writer").issues.updateComment({ ...story.params, comment_id: edited.id, body: "/approve" });
  const flood = [];
  for (let count = 0; count < 5; count++) flood.push(await story.post("/approve", "outsider"));
  await story.post("/help");
  await story.post("/status");
  story.stage.github.faults.release((events) => events.slice(-1));
  await story.settled();

  for (const { id } of flood) expect(await story.reactions(id)).toEqual(["-1"]);
  expect((await story.checks()).towpath).toBe("pending");

  await story.say(
    "\u00a0\r\n/Approve.\u00a0\r\n\r\nOn Mon, Jan 4, 2027 at 9:00 AM Bot <notifications@github.com> wrote:\r\n> /cancel",
  );
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "not-commands");
});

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

test("questions arrive in one comment on the issue, partial answers are kept, and the step goes on with them", async () => {
  const story = await started({ steps: [writes("draft"), gate("look")], marks: "[[other: ask]]" });
  expect(await story.pulls()).toEqual([]);
  await story.say("/towpath answer\n1b, but ask\nagain later");
  await story.say("/answer recommended");
  expect(story.stage.agentCalls().at(-1)?.prompt).toMatch(
    /ignore case\?\nA: No \(but ask\s+again later\)[\s\S]*return\?\nA: Every note/,
  );
  expectTranscript(story, "questions");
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

test("`/pause` lets the working step finish, and a `/revise` sent meanwhile reaches the agent", async () => {
  const slow = held("slow");
  const story = await scene({
    pollMs: 200,
    steps: [writes("draft"), slow.step, shell("next", "echo > next.txt"), gate("look")],
  });
  await story.label("towpath", "writer", false);
  await story.until(() => slow.attempts().length === 1);
  await story.post("/revise Shorter, please.");
  const { id } = await story.post("/pause");
  await story.until(async () => (await story.reactions(id)).length > 0);
  slow.release();
  await story.settled();
  expect([await story.file("slow.txt"), await story.file("next.txt")]).toEqual(["slow", undefined]);

  await story.say("/continue");
  expect(await story.file("draft.md")).toContain("Shorter, please.");
  expectTranscript(story, "pause");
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
