import { expect, test } from "@jest/globals";
import { Octokit } from "@octokit/rest";
import { createRun, Hub, MemoryGit, moveRef, startJob, triggeredBy } from "../index.js";
import { refusal } from "./fixture.js";

const at = { owner: "acme", repo: "sample" };
const issue = { ...at, issue_number: 1 };

/** No socket, process or file. */
async function setUp() {
  const clock = { now: Date.UTC(2027, 0, 1) };
  const hub = new Hub({ now: () => clock.now, openApi: false });
  const git = new MemoryGit();
  const repo = hub.addRepository({ owner: "acme", name: "sample", git });
  const push = (branch, files) => {
    const parent = repo.branchTip(branch) ?? repo.branchTip("main");
    const author = { name: "writer", email: "writer@example.com", date: hub.timestamp() };
    const sha = git.writeCommit(git.writeTree(parent, files), parent ? [parent] : [], "Change", author);
    moveRef(repo, hub.actor("writer"), `refs/heads/${branch}`, sha);
  };
  push("main", {
    "a.txt": "a\n",
    ".github/workflows/work.yml": "on: issue_comment\njobs: {a: {runs-on: ubuntu-latest, steps: [{run: make}]}}",
  });
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const client = (auth) => new Octokit({ auth, log, baseUrl: hub.url, request: { fetch: hub.fetch } });
  const run = createRun(repo, { path: ".github/workflows/work.yml" });
  const job = startJob(run, { issues: "write" });
  const [writer, bot] = [client(hub.tokens.writer), client(job.token)];
  await writer.issues.create({ ...at, title: "One" });
  const say = (body, api = bot) => api.issues.createComment({ ...issue, body });
  const said = () => [...repo.comments.values()].map(({ body }) => body);
  return { clock, hub, push, run, job, writer, bot, say, said };
}

test("pull requests work over git in memory", async () => {
  const { hub, push, writer } = await setUp();
  push("one", { "a.txt": "1\n", "deep/b.txt": "b\n" });
  push("two", { "a.txt": "2\n" });
  for (const head of ["one", "two"]) await writer.pulls.create({ ...at, head, base: "main", title: head });
  push("main", { "c.txt": "c\n" });
  expect((await writer.pulls.get({ ...at, pull_number: 2 })).data).toMatchObject({
    changed_files: 2,
    additions: 2,
    deletions: 1,
  });
  await writer.pulls.merge({ ...at, pull_number: 2 });
  const root = (await writer.repos.getContent({ ...at, path: "" })).data as any[];
  expect(root.map(({ name }) => name)).toEqual([".github", "a.txt", "c.txt", "deep"]);
  expect((await writer.pulls.get({ ...at, pull_number: 3 })).data.mergeable).toBe(false);
  expect(hub.violations).toEqual([]);
});

test("events can be dropped, doubled, held and reordered", async () => {
  const { hub, writer, say } = await setUp();
  const started: string[] = [];
  hub.deliveries.subscribe((event) => void started.push(...triggeredBy(event).map(() => event.payload.comment.body)));
  await say("the bot's own");
  hub.faults.dropEvents("issue_comment.created");
  await say("dropped", writer);
  hub.faults.doubleEvents("issue_comment");
  await say("doubled", writer);
  hub.faults.holdEvents();
  for (const body of ["first", "second"]) await say(body, writer);
  await hub.settled();
  expect(started).toEqual(["doubled", "doubled"]);
  hub.faults.release((events) => events.reverse());
  await say("later", writer);
  await hub.settled();
  expect(started.slice(2)).toEqual(["second", "first", "later"]);
});

test("requests can fail before or after they take effect", async () => {
  const { clock, hub, run, writer, say, said } = await setUp();
  const rule = hub.faults.onRequest({ method: "POST", path: "/comments", times: 2 }, { status: 502 });
  for (const body of ["a", "b"]) await expect(say(body)).rejects.toMatchObject(refusal(502));
  expect(rule.hits).toBe(2);
  hub.faults.onRequest({}, { rateLimit: "secondary", seconds: 7 });
  await expect(say("c")).rejects.toMatchObject({ status: 403, response: { headers: { "retry-after": "7" } } });
  hub.faults.onRequest({}, { rateLimit: "primary", seconds: 9 });
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(clock.now / 1000 + 9) };
  await expect(say("d")).rejects.toMatchObject({ status: 403, response: { headers } });
  hub.faults.onRequest({}, { cut: "after" });
  await expect(say("cut")).rejects.toMatchObject(refusal(500));
  hub.faults.onRequest({ job: true }, { kill: "after" });
  await expect(say("last")).rejects.toMatchObject(refusal(500));
  await expect(say("dead")).rejects.toMatchObject(refusal(401));
  expect(said()).toEqual(["cut", "last"]);
  expect(hub.requests.slice(1).map(({ status }) => status)).toEqual([502, 502, 403, 403, 0, 0, 401]);
  expect((await writer.actions.getWorkflowRun({ ...at, run_id: run.id })).data).toMatchObject({
    status: "completed",
    conclusion: "failure",
  });
});

test("a job's token is held to GitHub's quotas until they renew", async () => {
  const { clock, hub, writer, bot, say } = await setUp();
  for (let n = 0; n < 80; n++) await say("x");
  await expect(say("x")).rejects.toMatchObject({
    ...refusal(403, "secondary rate limit"),
    response: { headers: { "retry-after": "60" } },
  });
  await say("x", writer);
  clock.now += 60_000;
  await say("x");
  hub.quotas.limits.jobPerHour = 82;
  await expect(bot.issues.get(issue)).rejects.toMatchObject(refusal(403, "API rate limit exceeded"));
  clock.now += 3_600_000;
  expect((await bot.issues.get(issue)).headers["x-ratelimit-remaining"]).toBe("81");
});
