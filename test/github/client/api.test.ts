import { afterAll, afterEach, expect, test } from "@jest/globals";
import nock from "nock";
import { createApi, isRefusal } from "../../../src/github/client/api.js";
import { accessOf } from "../../../src/github/client/people.js";
import { RateLimited } from "../../../src/github/client/rate-limit.js";
import { readRequiredChecks } from "../../../src/github/client/required-checks.js";
import { Statuses } from "../../../src/github/publish/statuses.js";

const HOST = "http://127.0.0.1:9";
const REPO = "/repos/acme/notes";
const NOW = Date.UTC(2027, 0, 1);

nock.disableNetConnect();
// Test files that share this process also share the HTTP modules that nock patches.
afterAll(() => nock.restore());
afterEach(() => {
  const pending = nock.pendingMocks();
  nock.cleanAll();
  expect(pending).toEqual([]);
});

function setUp() {
  const waits: number[] = [];
  const clock = { now: () => new Date(NOW), sleep: async (milliseconds: number) => void waits.push(milliseconds) };
  const api = createApi({
    token: () => "made-up",
    fullName: "acme/notes",
    apiUrl: HOST,
    graphqlUrl: `${HOST}/graphql`,
    clock,
  });
  return { api, waits, github: nock(HOST), read: () => api.octokit.repos.get(api.repo) };
}

test.each([
  ["retry-after", 403, { "retry-after": "7" }, 7000],
  [
    "the primary limit's reset",
    403,
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${NOW / 1000 + 90}` },
    91_000,
  ],
  ["a minute, when a limit names no time", 429, {}, 60_000],
  ["half a second after an outage", 502, {}, 500],
])("a request waits for %s", async (_, status, headers, wait) => {
  const { github, waits, read } = setUp();
  github.get(REPO).reply(status, {}, headers).get(REPO).matchHeader("authorization", "token made-up").reply(200, {});
  await read();
  expect(waits).toEqual([wait]);
});

test("an outage is tried five times, ever more slowly; a refusal and an endless limit only once", async () => {
  const { github, waits, read } = setUp();
  github.get(REPO).times(5).reply(503).get(REPO).reply(403, { message: "No." });
  github.get(REPO).reply(403, {}, { "retry-after": "7200" });
  for (const refusal of [false, true, false]) expect(await read().catch(isRefusal)).toBe(refusal);
  expect(waits).toEqual([500, 1000, 2000, 4000]);
});

test("a limit of more than two minutes is not waited for, and until its end only a request made once is sent", async () => {
  const { github, waits, read, api } = setUp();
  github.get(REPO).reply(403, {}, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${NOW / 1000 + 1799}` });
  const until = new Date(NOW + 1800_000);
  await expect(read()).rejects.toMatchObject({ until, message: "GitHub's rate limit is used up until 00:30 UTC." });
  await expect(read()).rejects.toBeInstanceOf(RateLimited);
  await expect(api.createOnce(read, read)).rejects.toBeInstanceOf(RateLimited);
  github.get(REPO).reply(200, {});
  await api.octokit.repos.get({ ...api.repo, request: { once: true } });
  expect([waits, api.rateLimit.lowUntil]).toEqual([[], until]);
});

test.each([
  [100, 59, undefined],
  [99, 59, new Date(NOW + 60_000)],
  [99, -5, undefined],
])("with %d of 1,000 requests left for %d s, they are low until %s", async (remaining, seconds, until) => {
  const { github, read, api } = setUp();
  const figures = { limit: 1000, remaining, reset: NOW / 1000 + seconds };
  const headers = Object.fromEntries(Object.entries(figures).map(([name, n]) => [`x-ratelimit-${name}`, `${n}`]));
  github.get(REPO).reply(404, {}, headers);
  await read().catch(isRefusal);
  expect(api.rateLimit.lowUntil).toEqual(until);
});

test("a person's access is asked for once between two readings, then by its ETag, and again after a failure", async () => {
  const { github, api } = setUp();
  const path = `${REPO}/collaborators/someone/permission`;
  const askTwice = () => Promise.all([accessOf(api, "someone"), accessOf(api, "someone")]);
  github.get(path).reply(403, { message: "No." }).get(path).reply(200, { permission: "write" }, { etag: '"1"' });
  await expect(askTwice()).rejects.toThrow("No.");
  expect([...(await askTwice()), await accessOf(api, "someone")]).toEqual(["write", "write", "write"]);
  for (const [status, access] of [
    [304, "write"],
    [200, "none"],
  ] as const) {
    api.sharedReads.expire();
    github.get(path).matchHeader("if-none-match", '"1"').reply(status, { permission: "read" });
    expect(await askTwice()).toEqual([access, access]);
  }
});

test("GraphQL's rate limit, which comes with status 200, is waited for too", async () => {
  const { github, waits, api } = setUp();
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${NOW / 1000 + 30}` };
  github
    .post("/graphql")
    .reply(200, { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] }, headers);
  github.post("/graphql").reply(200, { data: { done: true } });
  expect(await api.graphql("{ done }", {})).toEqual({ done: true });
  expect(waits).toEqual([31_000]);
});

test.each([
  ["is not made again when it landed", 5],
  ["is made again when it did not land", undefined],
])("a write whose reply was lost %s", async (_, found) => {
  const { github, api } = setUp();
  github.post(`${REPO}/issues`).replyWithError("socket hang up");
  if (!found) github.post(`${REPO}/issues`).reply(201, { number: 6 });
  const create = async (request: object) =>
    (await api.octokit.issues.create({ ...api.repo, title: "x", request })).data.number;
  expect(await api.createOnce(create, async () => found)).toBe(found ?? 6);
});

test("only an account that is no user is a no; any other failed look-up is an error", async () => {
  const { github, api } = setUp();
  const path = `${REPO}/collaborators/someone/permission`;
  github.get(path).reply(404, { message: "someone is not a user" }).get(path).reply(404, { message: "Not Found" });
  expect(await accessOf(api, "someone")).toBe("none");
  api.sharedReads.expire();
  await expect(accessOf(api, "someone")).rejects.toThrow("Not Found");
});

test.each([
  [{ message: "Something went wrong while executing your query." }, "passes"],
  [{ type: "SERVICE_UNAVAILABLE", message: "Try again." }, "passes"],
  [{ type: "FORBIDDEN", message: "Resource not accessible by integration" }, "lasts"],
  [{ message: "Field 'x' doesn't exist", extensions: { code: "undefinedField" } }, "lasts"],
])("the GraphQL error %j %s", async (error, kind) => {
  const { github, api } = setUp();
  github.post("/graphql").reply(200, { errors: [error] });
  if (kind === "passes") github.post("/graphql").reply(200, { data: "passes" });
  expect(await api.graphql("{ done }", {}).catch((thrown) => isRefusal(thrown) && "lasts")).toBe(kind);
});

test("a commit's statuses are paged by their links", async () => {
  const { github, api } = setUp();
  const page = (number: number) => github.get(`${REPO}/commits/abc/status`).query({ per_page: 100, page: number });
  page(1).reply(200, { statuses: [{ context: "ci", state: "success" }] }, { link: `<${HOST}>; rel="next"` });
  page(2).reply(200, { statuses: [{ context: "Towpath", state: "pending" }] });
  expect([...(await new Statuses({ api }).on("abc")).keys()]).toEqual(["towpath"]);
});

const RULE = {
  type: "required_status_checks",
  parameters: { required_status_checks: [{ context: "lint" }, { context: "e2e" }] },
};

test.each([
  ["are added to those of rulesets", 200, [RULE, { type: "deletion" }], ["lint", "e2e", "tests"]],
  ["count where rulesets are refused", 403, { message: "Upgrade to GitHub Pro" }, ["tests", "lint"]],
])("the checks of classic branch protection %s", async (_, status, rules, names) => {
  const { github, api } = setUp();
  github.get(`${REPO}/rules/branches/main`).query(true).reply(status, rules);
  github
    .get(`${REPO}/branches/main`)
    .reply(200, { protection: { required_status_checks: { contexts: ["tests", "lint"] } } });
  expect(await readRequiredChecks(api, "main")).toEqual(names);
});
