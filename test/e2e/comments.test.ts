import { expect, test } from "@jest/globals";
import { expectTranscript, gate, shell, started, writes } from "../scenarios/scene.js";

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
