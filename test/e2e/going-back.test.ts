import { expect, test } from "@jest/globals";
import { gate, started, writes } from "../scenarios/scene.js";

const STEPS = [
  writes("write-spec", "spec.txt"),
  gate("spec", { covers: "spec.txt" }),
  writes("build", "code.txt"),
  gate("code", { covers: "diff" }),
];

test("a request that the Builder has yet to work on is kept when the run goes back to the spec", async () => {
  const story = await started({ steps: STEPS, pollMs: 200, mayFail: true });
  await story.say("/approve");
  await story.post("/revise Use a map. [[other: sleep 170 unless go]]");
  await story.until(() => story.roles().length === 3);
  // To answer a command, the job saves the run, in which the Builder has then begun.
  story.stage.github.faults.dropEvents("issue_comment.created");
  const { id } = await story.post("/status");
  await story.until(async () => (await story.comments()).some((comment) => comment.id > id));
  story.jobs()[2]?.kill();
  await story.settled();

  await story.push({ "spec.txt": "Edited\n", go: "" });
  await story.say("/revise spec: Add paging.");
  await story.say(`/approve ${(await story.pull()).head.sha}`);
  expect(await story.file("spec.txt")).toContain("Add paging.");
  expect(await story.file("code.txt")).toContain("Use a map.");
});

test("a mail that quotes a gate's deleted comment does not approve the gate's next version", async () => {
  const story = await started({ steps: STEPS.slice(0, 2) });
  const { id, body = "" } = (await story.comments()).find((comment) => comment.body?.includes("Decide spec.")) ?? {};
  await story.say("/revise Add paging.");
  await story.as("admin").issues.deleteComment({ ...story.params, comment_id: id as number });
  story.skip(3600);
  const from = "On Mon, Jan 4, 2027 at 9:00 AM Bot <notifications@github.com> wrote:";
  const { reply } = await story.say(`/approve\n\n${from}\n${body.replace(/^/gm, "> ")}`, "writer2");
  expect([reply, (await story.checks()).towpath]).toEqual([expect.stringContaining("gate.unnamed"), "pending"]);
});

test("an approving review that comes with a push to a finished run is answered", async () => {
  const story = await started({ steps: STEPS.slice(2) });
  await story.say("/approve");
  story.skip(2);
  story.stage.github.faults.dropEvents("pull_request.synchronize");
  await story.push({ "code.txt": "Mine\n" });
  await story.review("APPROVE", "writer2");
  expect((await story.said()).join()).toMatch(/@writer2 .*was not counted/);
  expect((await story.checks()).towpath).toBe("pending");
});

test.each([
  { app: false, isLost: false },
  { app: false, isLost: true },
  { app: true, isLost: true },
])("a push to an earlier run's pull request does not pass through a second one at its head: %j", async (how) => {
  const story = await started({ app: how.app, steps: STEPS.slice(2) });
  const { head } = await story.pull();
  await story.say("/approve");
  await story.say("/run", "writer", story.issue);
  if (how.isLost) story.stage.github.faults.dropEvents("pull_request.synchronize");
  const sha = await story.push({ "code.txt": "Unseen\n" }, "writer", head.ref);
  await story.as("writer").git.createRef({ ...story.params, ref: "refs/heads/copy", sha });
  await story.as("writer").pulls.create({ ...story.params, head: "copy", base: "main", title: "Copy" });
  await story.settled();
  // Without the App, the second pull request starts no job that could make up for a lost event.
  if (how.isLost && !how.app) await story.sweep();
  expect((await story.checks(sha)).towpath).toBe(how.app ? "pending" : "failure");
});
