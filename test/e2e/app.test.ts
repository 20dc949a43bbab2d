import { expect, test } from "@jest/globals";
import { expectTranscript, gate, held, Story, scene, shell, started, writes } from "../scenarios/scene.js";

const draft = shell("draft", "echo one > draft.md");

test("the App answers questions and refusals without a runner, and no job answers them again", async () => {
  const story = await scene({
    app: true,
    steps: [draft, gate("look")],
    config: { gates: { look: { users: ["admin"] } } },
  });
  await story.say("/help");
  await story.say("/cancel");
  await story.say("/aprove");
  expect(await story.say("/other-bot go")).toMatchObject({ reactions: [], replies: [] });
  await story.label("towpath:own", "triager");
  for (let count = 0; count < 4; count++) await story.say("/run", "outsider");
  const theirs = await Story.onPull(story.stage, "mine", { "mine.txt": "" });
  expect(await theirs.checks()).toEqual({ towpath: "success" });
  expect(await story.said()).toHaveLength(6);
  expect(story.jobs()).toEqual([]);

  await story.label();
  expect(await story.said()).toHaveLength(7);
  expect(await story.say("/status")).toMatchObject({ reactions: ["+1"], replies: [expect.stringContaining("look")] });
  expect(await story.say("/approve")).toMatchObject({
    reactions: ["eyes", "confused"],
    replies: [expect.stringContaining("gate.not-approver")],
  });
  expect(story.jobs()).toHaveLength(1);

  await story.say("/approve", "admin");
  expect(story.jobs()).toHaveLength(2);
  expect(new Set((await story.comments()).flatMap(({ user }) => (user?.type === "Bot" ? user.login : [])))).toEqual(
    new Set(["towpath[bot]"]),
  );

  await theirs.label();
  expect(await theirs.checks()).toEqual({ towpath: "pending", "towpath/look": "pending" });
  expect(story.jobs()).toHaveLength(3);
  expectTranscript(story, "answers-without-a-runner");
});

test("buttons decide a gate for those who may, at the commit that they were shown on", async () => {
  const steps = [writes("draft"), gate("look", { on_reject: "revise" }), gate("last")];
  const story = await started({ app: true, steps, config: { gates: { look: { teams: ["acme/core"] } } } });
  story.stage.github.addTeam("acme", "core", ["writer2"]);
  const { head } = await story.pull();
  expect(await story.checkRuns()).toContainEqual(
    expect.objectContaining({ name: "towpath/look", status: "completed", conclusion: "action_required" }),
  );
  expect(await story.press("towpath/look", "Approve", "reader")).toContain("access.denied");
  await expect(story.press("towpath/look", "Reject", "writer2")).rejects.toThrow("shows no button");
  expect(story.jobs()).toHaveLength(1);
  expect(await story.press("towpath/look", "Approve", "writer")).toContain("gate.not-approver");

  await story.push({ "draft.md": "Changed.\n" });
  expect(await story.press("towpath/look", "Approve", "writer2", head.sha)).toContain("gate.moved");
  await story.press("towpath/look", "Approve", "writer2");
  expect(await story.press("towpath/look", "Approve", "admin", head.sha)).toContain("gate.not-waiting");
  await expect(story.press("towpath/look", "Approve")).rejects.toThrow("shows no button");

  // Only the App hears of a click, so no sweep could make up for one that a killed server had acknowledged.
  const kill = () => story.app.server.stop("SIGKILL");
  story.stage.github.faults.onRequest({ path: "/permission" }, { run: true, before: kill });
  await story.press("towpath/last", "Reject");
  expect(story.app.registration.deliveries.at(-1)).toMatchObject({ action: "requested_action", status: 200 });
  const jobs = story.jobs().length;
  await story.app.restart();
  expect(story.jobs()).toHaveLength(jobs + 1);
  expect(await story.checks()).toMatchObject({ towpath: "failure", "towpath/last": "failure" });
  expectTranscript(story, "buttons");
});

test("QA findings and failed criteria are annotations, sent once, and a team is asked to review", async () => {
  const review = {
    verdict: "rejected",
    summary: "Not yet.",
    criteria: [{ id: "1.1", text: "It greets.", met: false, evidence: "It is silent." }],
    findings: [{ severity: "major", title: "No greeting", detail: "Add one.", file: "draft.md", line: 1 }],
  };
  const agents = { "*": { command: ["echo", `<towpath-result>${JSON.stringify(review)}</towpath-result>`] } };
  const qa = { id: "qa", type: "prompt", prompt: "Review.", result: "review", report: true, covers: "diff" };
  const gates = { look: { reviewers: ["acme/core"] } };
  const story = await scene({ app: true, steps: [draft, qa, gate("look")], config: { agents, gates } });
  const { github, repo } = story.stage;
  github.addTeam("acme", "core", ["writer2"]);
  github.faults.onRequest(
    { path: "/check-runs", where: ({ body = "" }) => body.includes("No greeting") },
    { cut: "after" },
  );
  await story.label();
  expect((await story.pull()).requested_teams).toMatchObject([{ slug: "core" }]);
  await story.say("/approve");
  expect([...repo.checkRuns.values()].flatMap(({ annotations }) => annotations)).toMatchObject([
    { annotation_level: "failure", title: "1.1 is not met" },
    { annotation_level: "warning", title: "No greeting", path: "draft.md", start_line: 1 },
  ]);
  expectTranscript(story, "annotations");
});

test("a job renews its token, for git too, and shows none; its pushes start CI with no click", async () => {
  const slow = held("slow");
  const ci = "name: CI\non: pull_request\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n";
  const story = await scene({ app: true, steps: [slow.step], files: { ".github/workflows/ci.yml": ci } });
  const { github } = story.stage;
  story.app.registration.tokenSeconds = 12;
  await story.label("towpath", "writer", false);
  await story.until(() => slow.attempts().length === 1);
  const [job] = story.jobs();
  const tokens = () => job.commands.filter(({ name, message }) => name === "add-mask" && message.startsWith("ghs_"));
  await story.until(() => tokens().length > 2 && !github.authenticate(`token ${tokens()[0].message}`));
  slow.release();
  await story.settled();
  expect(await story.file("slow.txt")).toBe("slow");
  expect(github.jobs).toContainEqual(expect.objectContaining({ workflow: "CI", conclusion: "success" }));

  expect([(await story.pull()).body, ...(await story.said())].join()).not.toContain("Approve workflows");

  expect(job?.log + story.app.server.lines.join()).not.toMatch(/ghs_|eyJ/);
  expect(github.requests.filter(({ job, path }) => job && path.startsWith("/repos"))).toEqual([]);
});

test("a webhook that was missed is caught up, and a run whose job died is revived, but not for ever", async () => {
  const slow = held("slow");
  const story = await scene({ app: true, steps: [slow.step, gate("look")], mayFail: true });
  const restarted = story.app.restart(() => story.label());
  for (const attempt of [1, 2, 3]) {
    await story.until(() => slow.attempts().length === attempt);
    story.jobs().at(-1)?.kill();
  }
  await restarted;
  expect(await story.last()).toContain("job.keeps-dying");
  expect(slow.attempts()).toHaveLength(3);

  slow.release();
  await story.say("/retry");
  expect(await story.last()).toContain("Decide look.");
});

test("the job of a task is revived too, though it began before its issue", async () => {
  const slow = held("slow");
  const tasks = { tidy: { title: "Tidy up", body: "Tidy the notes." } };
  const story = await scene({ app: true, steps: [slow.step], config: { tasks }, mayFail: true });
  const dispatch = { ...story.params, workflow_id: "towpath.yml", ref: "main", inputs: { task: "tidy" } };
  await story.as("writer").actions.createWorkflowDispatch(dispatch);
  await story.until(() => slow.attempts().length === 1);
  story.jobs()[0]?.kill();
  slow.release();
  await story.settled();
  expect(story.jobs()).toHaveLength(2);
  expect(story.git("show", "towpath/2-tidy-up:slow.txt")).toBe("slow");
});

test("a job that cannot even begin is started only a few times", async () => {
  const story = await scene({ app: true, steps: [draft], mayFail: true });
  await story.push(
    { ".github/towpath/action/action.yml": "runs: { using: node24, main: missing.mjs }\n" },
    "admin",
    "main",
  );
  await story.label();
  expect(story.jobs()).toHaveLength(4);
  expectTranscript(story, "job-cannot-begin");
});
