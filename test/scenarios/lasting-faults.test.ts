import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { PassingFault } from "../../src/retry.js";
import { GRAPHQL_TIMEOUT, type RequestFault, type RequestMatch, removeIssue } from "../local-github/index.js";
import { startMemoryStage } from "./memory-stage.js";
import { gate, Story, workflowFile, writes } from "./scene.js";

const STEPS = [writes("draft", "work.md"), gate("first"), writes("code", "work.md"), gate("last")];
const FILES = {
  ".github/workflows/towpath.yml": readFileSync(new URL("../../action/workflows/towpath.yml", import.meta.url), "utf8"),
  ...workflowFile("own", STEPS, { spec: { type: "string" } }),
};
const OUTAGE = { status: 502 };
const FORBIDDEN = { status: 403, message: "Resource not accessible by integration" };
const READY = { where: ({ body = "" }) => body.includes("markPullRequestReady") };

async function open() {
  const agent = { calls: 0, prompts: [] as string[], onCall: () => {} };
  const failures: Error[] = [];
  const stage = startMemoryStage(
    { workflow: "own" },
    ({ written, prompt }) => {
      agent.calls += 1;
      agent.prompts.push(prompt);
      agent.onCall();
      written["work.md"] = `Version ${agent.calls}`;
      return "Done.";
    },
    { files: FILES, failures },
  );
  const always = (match: RequestMatch, fault: RequestFault) =>
    stage.github.faults.onRequest({ job: true, times: Infinity, ...match }, fault);
  const story = await Story.open(stage);
  async function sweep(times = 1) {
    for (let count = 0; count < times; count++) await stage.sweep();
  }
  return { ...stage, story, agent, failures, always, sweep };
}

async function atFirstGate() {
  const opened = await open();
  await opened.story.label();
  return opened;
}

function throwing(error: Error) {
  return () => {
    throw error;
  };
}

test.each([
  ["of Towpath's own pauses at once", new TypeError("x is not a function"), 1, ["job.failed"]],
  ["that may pass pauses after three jobs", new PassingFault("hung up"), 3, Array(2).fill("github.unavailable")],
])("an error in a step %s, whatever else people say meanwhile", async (_, error, calls, codes) => {
  const { story, agent, sweep } = await open();
  agent.onCall = throwing(error);
  await story.label();
  await story.say("/approve", "outsider");
  await sweep(4);
  expect(agent.calls).toBe(calls);
  expect(await story.status()).toContain("paused");
  const notices = (await story.said()).filter((text) => text.includes(error.message));
  expect(notices).toEqual(codes.map((code) => expect.stringContaining(code)));

  agent.onCall = () => {};
  expect((await story.say("/retry")).reply).toContain("Decide first.");
});

test.each([
  ["an outage", OUTAGE, "github.unavailable"],
  ["a refusal", FORBIDDEN, "github.refused"],
])(
  "a command whose look-up always meets %s lets the next one through, and never counts later",
  async (_, fault, code) => {
    const { story, github, always, sweep } = await atFirstGate();
    always({ path: "/writer2/permission" }, fault);
    github.faults.dropEvents("issue_comment");
    const stuck = await story.post("/cancel", "writer2");
    const { reactions, replies } = await story.say("/approve");
    expect(reactions).toEqual(["+1"]);
    expect(replies).toEqual([code, "command.set-aside", "Decide last."].map((text) => expect.stringContaining(text)));

    github.faults.clear();
    await sweep();
    expect(await story.reactions(stuck.id)).toEqual(["confused"]);
    expect(await story.status()).toContain("waiting for a decision");
  },
);

test("a request for changes that was kept reaches the agent though its author can no longer be looked up", async () => {
  const { story, github, agent, always } = await atFirstGate();
  github.faults.dropEvents("issue_comment");
  await story.post("/approve");
  github.faults.dropEvents("issue_comment");
  await story.post("/revise Shorter.", "writer2");
  let lookUps = 0;
  always({ where: ({ path }) => path.endsWith("/writer2/permission") && ++lookUps > 1 }, FORBIDDEN);
  expect((await story.say("/status")).replies.at(-1)).toContain("Decide last.");
  expect([lookUps > 1, agent.prompts.at(-1)]).toEqual([true, expect.stringContaining("Shorter.")]);
});

test("a comment whose author can never be looked up is named, and stops no step", async () => {
  const { story, agent, always } = await atFirstGate();
  always({ path: "/writer2/permission" }, OUTAGE);
  await story.post("Make it blue.", "writer2");
  expect((await story.say("/approve")).reply).toMatch(/Decide last.*GitHub would not say whether they have write/s);
  expect(agent.prompts.at(-1)).not.toContain("blue");
});

test("a comment by an account that is gone holds nothing up", async () => {
  const { story, github } = await atFirstGate();
  github.faults.dropEvents("issue_comment");
  await story.post("/cancel", "writer2");
  github.users.delete("writer2");
  expect((await story.say("/approve")).replies.at(-1)).toContain("Decide last.");
});

test("a command that waits cannot undo the `/cancel` that passes it", async () => {
  const { story, github, agent, always, sweep } = await atFirstGate();
  always({ path: "/writer2/permission" }, OUTAGE);
  github.faults.dropEvents("issue_comment");
  await story.post("/run", "writer2");
  expect((await story.say("/cancel")).reply).toContain("someone stopped the run");
  github.faults.clear();
  await sweep();
  expect([agent.calls, await story.status()]).toEqual([1, expect.stringContaining("cancelled")]);
});

test.each([
  ["the configuration cannot be read", { path: "/contents/" }],
  ["checks cannot be read", { path: /\/status$/ }],
  ["checks cannot be written", { path: "/statuses/" }],
  ["the status comment cannot be edited", { method: "PATCH" }],
  ["no reaction can be made", { path: "/reactions" }],
])("`/cancel` gets through when %s", async (_, match) => {
  const { story, always } = await atFirstGate();
  always(match, OUTAGE);
  expect((await story.say("/cancel")).reply).toContain("Cancelled because writer asked");
});

test("`/cancel` gets through when the branch cannot be read, and other commands are told why they wait", async () => {
  const { story, repo } = await atFirstGate();
  const tip = repo.git.tip.bind(repo.git);
  const { head } = await story.pull();
  repo.git.tip = (ref) => (ref.endsWith(head.ref) ? throwing(new Error("bad object"))() : tip(ref));
  expect((await story.say("/approve")).reply).toContain("bad object");
  expect((await story.say("/cancel")).replies).toEqual([expect.stringContaining("Cancelled")]);
});

test.each([
  ["reaction", { path: "/reactions" }],
  ["status comment", { method: "PATCH" }],
])("a %s that always fails does not hold up the next gate", async (_, match) => {
  const { story, always } = await atFirstGate();
  always(match, OUTAGE);
  expect((await story.say("/approve")).replies).toEqual([expect.stringContaining("Decide last.")]);
});

test.each([
  ["is refused", { type: "FORBIDDEN", message: "No." }, ["github.not-done"]],
  ["always times out", GRAPHQL_TIMEOUT, ["github.unavailable", "github.not-done"]],
])("people are told when marking the pull request ready %s, and sweeps then rest", async (_, graphql, codes) => {
  const { story, always, sweep } = await atFirstGate();
  await story.say("/approve");
  const rule = always(READY, { graphql });
  await story.say("/approve");
  await sweep(3);
  const { hits } = rule;
  await sweep();
  expect(rule.hits).toBe(hits);
  const notices = (await story.said()).filter((text) => text.includes("ready for review"));
  expect(notices).toEqual(codes.map((code) => expect.stringContaining(code)));
});

test.each([
  [5, "cancelled"],
  [Infinity, "waiting for a decision"],
])("a new run starts when %d edits of the last one's status fail, which then says %s", async (times, shown) => {
  const { story, github, repo } = await atFirstGate();
  github.faults.onRequest({ job: true, method: "PATCH", times }, OUTAGE);
  github.faults.dropEvents("issue_comment");
  await story.post("/cancel");
  expect((await story.say("/run", "writer", story.issue)).reactions).toEqual(["rocket"]);
  const status = [...repo.comments.values()].find(({ body }) => /^<!-- towpath:status-\w+-2 /.test(body));
  expect(status?.body).toContain(shown);
});

test.each([
  [2, 1],
  [3, 0],
])("after %i jobs fail at a reaction, whatever failed before, the command gets %i", async (jobs, count) => {
  const { story, github, agent, always, sweep } = await atFirstGate();
  agent.onCall = throwing(new PassingFault("hung up"));
  await story.say("/approve");
  always({ path: "/reactions" }, OUTAGE);
  const { id } = await story.post("/help");
  await story.settled();
  await sweep(jobs - 1);
  github.faults.clear();
  await sweep();
  expect(await story.reactions(id)).toHaveLength(count);
});

test("a pull request is marked ready once a long time-out is over", async () => {
  const { story, always, sweep } = await atFirstGate();
  await story.say("/approve");
  const rule = always(READY, { graphql: GRAPHQL_TIMEOUT });
  await story.say("/approve");
  rule.remove();
  await sweep();
  expect(await story.pull()).toMatchObject({ draft: false });
});

test("a locked pull request's gate is put, and decided, on the issue", async () => {
  const { story, repo } = await atFirstGate();
  repo.pulls[0].locked = true;
  expect((await story.say("/approve")).reply).toMatch(/Decide last\.[\s\S]*refused it on .*2/);
  expect((await story.say("/approve", "writer", story.issue)).reply).toContain("finished");
});

test.each(["deleted", "transferred", "converted"] as const)("a run goes on when its issue is %s", async (how) => {
  const { story, github, repo, failures, sweep } = await atFirstGate();
  const pull = new Story(story.stage, (await story.pull()).number);
  removeIssue(repo, github.actor("admin"), repo.issues[0], how);
  expect((await pull.say("/approve")).reply).toContain("Decide last.");
  await pull.say("/cancel");
  await sweep();
  expect((await pull.say("/run own")).reactions).toEqual(["rocket"]);
  expect(failures).toEqual([]);
});

test("a `/run` whose issue is deleted while a job reads it is refused on the pull request", async () => {
  const { story, github, repo, failures } = await atFirstGate();
  await story.say("/cancel");
  const where = () => {
    if (!repo.issues[0].removed) removeIssue(repo, github.actor("admin"), repo.issues[0], "deleted");
    return false;
  };
  github.faults.onRequest({ job: true, path: "/writer2/permission", where }, OUTAGE);
  await story.as("writer2").issues.createComment({ ...repo.params, issue_number: 1, body: "/run" });
  await story.settled();
  expect([...repo.comments.values()].at(-1)?.body).toContain("#1 is gone");
  expect(failures).toEqual([]);
});

test("a run whose issue is deleted before it has a pull request ends", async () => {
  const { story, github, repo, agent, failures } = await open();
  agent.onCall = () => removeIssue(repo, github.actor("admin"), repo.issues[0], "deleted");
  await story.label();
  expect([repo.pulls, failures]).toEqual([[], []]);
});

test("one thread that cannot be checked does not keep the sweep from the others", async () => {
  const { story, github, agent, always, sweep } = await atFirstGate();
  const other = await Story.open(story.stage);
  github.faults.dropEvents("issues.labeled");
  await other.label();
  const rule = always({ path: /\/status$/ }, FORBIDDEN);
  await sweep(2);
  expect(rule.hits).toBeGreaterThan(0);
  expect(agent.calls).toBe(2);
  expect((await story.said()).filter((text) => text.includes("github.refused"))).toHaveLength(1);
});
