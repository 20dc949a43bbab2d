import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { dispatchOnce } from "../../src/app/dispatch-once.js";
import { createApi } from "../../src/github/client/api.js";
import { createRun, finishRun, Hub, MemoryGit, moveRef, type Run, startJob } from "../local-github/index.js";
import { commitOn } from "../simulation/memory-repository.js";

const PATH = ".github/workflows/towpath.yml";
const EVENT_AT = "2027-01-04T09:00:00Z";

/** A repository whose clock moves only when the App sleeps. It starts 200 ms into the event's second. */
function setUp() {
  let now = Date.parse(EVENT_AT) + 200;
  const hub = new Hub({ now: () => now, openApi: false });
  const repo = hub.addRepository({ owner: "acme", name: "notes", git: new MemoryGit() });
  const tree = repo.git.writeTree(undefined, { [PATH]: readFileSync("action/workflows/towpath.yml", "utf8") });
  moveRef(repo, hub.actor("writer"), "refs/heads/main", commitOn(repo, [], tree, "Install"));
  const clock = {
    now: () => new Date(now),
    sleep: async (milliseconds: number) => {
      now += milliseconds;
    },
  };
  const urls = { apiUrl: hub.url, graphqlUrl: `${hub.url}/graphql` };
  const api = createApi({ token: () => hub.tokens.admin, fullName: repo.fullName, clock, fetch: hub.fetch, ...urls });
  const dispatched: Run[] = [];
  hub.on("event", ({ name, run, payload }) => {
    if (name === "workflow_dispatch" && run)
      dispatched.push(Object.assign(run, { title: `#${payload.inputs.number}` }));
  });
  const services = { api, clock, defaultBranch: "main", workflowFile: "towpath.yml" };
  return { repo, clock, dispatched, deliver: (at = EVENT_AT) => dispatchOnce(services, 1, at) };
}

test("a repeated delivery starts no second job, even if the first one took no time", async () => {
  const { dispatched, deliver } = setUp();
  await deliver();
  finishRun(dispatched[0] as Run);
  await deliver();
  expect(dispatched).toHaveLength(1);
});

test.each([
  { second: -5, status: "queued", title: "#1", started: 1 },
  { second: 0, status: "queued", title: "#1", started: 0 },
  { second: 0, status: "in_progress", title: "#1", started: 1 },
  { second: 0, status: "completed", title: "#1", started: 1 },
  { second: 1, status: "in_progress", title: "#1", started: 0 },
  { second: 1, status: "completed", title: "#1", started: 0 },
  { second: 1, status: "queued", title: "#2", started: 1 },
])("beside a job for $title from second $second that is $status, $started is started", async (job) => {
  const { repo, clock, dispatched, deliver } = setUp();
  const createdAt = new Date(Date.parse(EVENT_AT) + job.second * 1000).toISOString();
  const run = createRun(repo, { path: PATH, title: job.title, createdAt });
  await clock.sleep(2000);
  if (job.status === "in_progress") startJob(run, {});
  if (job.status === "completed") finishRun(run);
  await deliver();
  expect(dispatched).toHaveLength(job.started);
});

test.each([
  ["2027-01-04T08:59:59Z", 0],
  [EVENT_AT, 800],
  ["2027-01-04T10:00:00Z", 1000],
])("an event of %s waits %i ms for its job", async (at, milliseconds) => {
  const { clock, deliver } = setUp();
  const before = clock.now().getTime();
  await deliver(at);
  expect(clock.now().getTime() - before).toBe(milliseconds);
});
