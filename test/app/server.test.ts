import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { ProbotOctokit } from "probot";
import { CatchUp } from "../../src/app/catch-up.js";
import {
  createRun,
  type Delivery,
  finishRun,
  idToken,
  MemoryGit,
  type Registration,
  type Run,
} from "../local-github/index.js";
import { raise } from "../local-github/model/events.js";
import { APP_ID, freeAddress, register, spawnServe } from "../playground/app-server.js";
import { type AppStage, startAppStage } from "../playground/app-stage.js";
import { Story } from "../playground/story.js";

const WORKFLOW = ".github/workflows/towpath.yml";

let stage: AppStage;
let story: Story;
let run: Run;

beforeAll(async () => {
  stage = await startAppStage();
  story = await Story.open(stage);
  run = createRun(stage.repo, { path: WORKFLOW });
});

afterAll(async () => {
  await stage.stop();
  expect(stage.github.violations).toEqual([]);
});

async function exchange(token: string) {
  const response = await fetch(`${stage.app.url}/api/token`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
  });
  return { status: response.status, body: (await response.json()) as any };
}

describe("the token exchange", () => {
  const claiming = (claims: object) => idToken(run, stage.app.url, claims);
  const repository = (name: string) => stage.github.addRepository({ owner: "acme", name, git: new MemoryGit() });

  test("gives Towpath's job a token and a key for its own repository alone", async () => {
    const other = repository("installed");
    stage.app.registration.repositories.add(other);
    const ours = await exchange(claiming({}));
    const theirs = await exchange(idToken(createRun(other, { path: WORKFLOW }), stage.app.url));
    expect([ours.status, theirs.status]).toEqual([200, 200]);
    expect(ours.body.app.keys).not.toEqual(theirs.body.app.keys);
    const label = (token: string) =>
      stage.github.clientFor(token).issues.createLabel({ ...stage.repo.params, name: "new" });
    await expect(label(theirs.body.token)).rejects.toThrow("not accessible");
    await expect(label(ours.body.token)).resolves.toMatchObject({ status: 201 });
  });

  const tagged = `acme/notes/${WORKFLOW}@refs/tags/main`;
  const ended = () => {
    const past = createRun(stage.repo, { path: WORKFLOW });
    finishRun(past);
    return past;
  };
  test.each<[string, () => string, number, string]>([
    ["another audience", () => idToken(run, "https://other.example.com"), 401, '"aud"'],
    ["another issuer", () => claiming({ iss: "https://other.example.com" }), 401, '"iss"'],
    ["a time that has passed", () => claiming({ exp: Date.now() / 1000 - 600 }), 401, '"exp"'],
    ["a wrong signature", () => claiming({}).replace(/[^.]+$/, claiming({}).split(".")[2] ?? ""), 401, "signature"],
    ["nothing", () => "", 401, "not an OIDC token"],
    ["another branch", () => idToken({ ...run, headBranch: "mine" }, stage.app.url), 403, "default branch"],
    [
      "a tag of that name",
      () => claiming({ ref: "refs/tags/main", workflow_ref: tagged, job_workflow_ref: tagged }),
      403,
      "default branch",
    ],
    ["another workflow", () => idToken({ ...run, path: ".github/workflows/ci.yml" }, stage.app.url), 403, WORKFLOW],
    [
      "a called workflow",
      () => claiming({ job_workflow_ref: `else/where/${WORKFLOW}@refs/heads/main` }),
      403,
      WORKFLOW,
    ],
    ["a pull request's event", () => claiming({ event_name: "pull_request_target" }), 403, "workflow_dispatch"],
    ["a job that has ended", () => idToken(ended(), stage.app.url), 403, "has ended"],
    ["another repository", () => idToken({ ...run, repo: repository("bare") }, stage.app.url), 403, "not installed"],
    ["a former repository of that name", () => claiming({ repository_id: "1" }), 403, "refused"],
  ])("gives nothing for %s", async (_, token, status, reason) => {
    expect(await exchange(token())).toEqual({ status, body: { message: expect.stringContaining(reason) } });
  });
});

test("a bad signature gets nothing, and neither does a delivery that is sent again", async () => {
  const { registration } = stage.app;
  await story.say("/help");
  const delivery = registration.deliveries.find(({ event }) => event === "issue_comment") as Delivery;
  const before = stage.github.requests.length;
  const fresh = { ...delivery, guid: randomUUID() };
  for (const signature of ["", `sha256=${"0".repeat(64)}`])
    expect(await registration.send(fresh, { "x-hub-signature-256": signature })).toBe(400);
  expect(await registration.send(delivery)).toBe(200);
  expect(stage.github.requests).toHaveLength(before);

  await registration.send(fresh);
  expect(await story.said()).toHaveLength(1);
  expect(story.jobs()).toEqual([]);
});

test("an event that was given up on is taken when it is delivered again", async () => {
  const { registration } = stage.app;
  const { head } = await (await Story.onPull(stage, "queued", { "queued.txt": "" })).pull();
  const group = { head_ref: `gh-readonly-queue/main/pr-2-${head.sha}`, head_sha: story.git("rev-parse", "main") };
  stage.github.faults.onRequest({ method: "POST", path: "/check-runs" }, { status: 403 });
  raise(stage.repo, stage.github.actor("writer"), "merge_group.checks_requested", () => ({ merge_group: group }));
  await story.settled();
  expect(await story.checks(group.head_sha)).toEqual({});
  await registration.send(registration.deliveries.at(-1) as Delivery);
  expect(await story.checks(group.head_sha)).toEqual({ towpath: "success" });
  expect(story.jobs()).toEqual([]);
});

test("a repository that does not name this App is left to its own triggers", async () => {
  const other = stage.github.addRepository({ owner: "acme", name: "plain", git: new MemoryGit() });
  stage.app.registration.repositories.add(other);
  await story.as("writer").issues.create({ owner: "acme", repo: "plain", title: "Mine", labels: ["towpath"] });
  await story.settled();
  await stage.app.server.logged("so the event is ignored");
  expect([other.runs.size, other.comments.size]).toEqual([0, 0]);
});

test("a delivery that keeps failing is asked for ever more rarely, and holds no other back", async () => {
  const { github, repo } = stage;
  const nobody = register(github, await freeAddress());
  github.registrations.unshift(github.registrations.pop() as Registration);
  try {
    const auth = { appId: APP_ID, privateKey: nobody.privateKey };
    const octokit = new ProbotOctokit({ auth, baseUrl: github.url, throttle: { enabled: false } });
    const catchUp = new CatchUp({ octokit }, { has: () => false });
    const event = { event: "issue_comment", action: "created", repo, body: "{}" };
    for (const guid of ["too old", "failing"]) await nobody.send({ ...event, guid });
    github.faults.onRequest({ path: `/${nobody.deliveries[0]?.id}/attempts` }, { status: 422 });
    const asked: number[] = [];
    for (let minute = 0; minute <= 70; minute += 2) {
      if ((await catchUp.round(Date.now() + minute * 60_000)) > 0) asked.push(minute);
      await github.settled();
    }
    expect(asked).toEqual([0, 2, 4, 8, 16, 32, 64]);
    expect(nobody.deliveries.filter(({ guid }) => guid === "failing")).toHaveLength(8);
  } finally {
    github.registrations.shift();
  }
});

test.each([undefined, "https://towpath.example.com"])(
  "the manifest flow registers the App with PUBLIC_URL %s, and keeps its key private",
  async (PUBLIC_URL) => {
    const server = spawnServe(stage.github, await freeAddress(), { PUBLIC_URL, GHE_HOST: stage.github.url });
    const url = PUBLIC_URL ?? server.url;
    try {
      await server.logged("Listening");
      const page = await (await fetch(`${server.url}/probot`)).text();
      expect(page).toContain(`${stage.github.url}/settings/apps/new`);
      const manifest = JSON.parse(/value='(\{.*\})'/.exec(page)?.[1] ?? "");
      expect(manifest).toMatchObject({ url, public: false, hook_attributes: { url: `${url}/` } });
      stage.github.manifests.set("accepted", { ...manifest, name: "Second" });
      await fetch(`${server.url}/probot/setup?code=accepted`, { redirect: "manual" });
      const file = join(server.folder, ".env");
      const { app, privateKey, webhookSecret } = stage.github.registrations.at(-1) as Registration;
      expect(parseEnv(readFileSync(file, "utf8"))).toMatchObject({
        APP_ID: String(app.id),
        PRIVATE_KEY: privateKey,
        WEBHOOK_SECRET: webhookSecret,
      });
      expect(statSync(file).mode & 0o077).toBe(0);
    } finally {
      await server.stop();
    }
  },
);

test.each([
  [{ WEBHOOK_SECRET: "" }, "WEBHOOK_SECRET is not set"],
  [{ PRIVATE_KEY: "a key" }, "PRIVATE_KEY is missing"],
  [{ WEBHOOK_PROXY_URL: "http://127.0.0.1/channel" }, "PUBLIC_URL is not set"],
  [{ APP_ID: "1" }, "did not accept the App"],
])("it does not start with %j", async (wrong, message) => {
  const { app, privateKey } = stage.app.registration;
  const env = { APP_ID: String(app.id), PRIVATE_KEY: privateKey, WEBHOOK_SECRET: "made-up", ...wrong };
  const server = spawnServe(stage.github, await freeAddress(), env);
  expect(await server.exit).toBe(1);
  expect(server.lines.join()).toContain(message);
});

test("it finishes what it has taken on before it stops, and its log is JSON", async () => {
  const { server, url } = stage.app;
  let exit: Promise<number | null> | undefined;
  const stop = async () => {
    expect(await (await fetch(`${url}/healthz`)).json()).toEqual({ status: "ok", waiting: 1 });
    exit = server.stop();
    await server.logged("Stopping");
  };
  stage.github.faults.onRequest({ path: "/permission" }, { run: true, before: stop });
  const { id } = await story.post("/status");
  await story.until(() => exit !== undefined);
  expect(await exit).toBe(0);
  expect(await story.said(id)).toEqual([expect.stringContaining("There is no run here")]);
  expect(server.lines.map((line) => JSON.parse(line).level)).not.toContain(undefined);
});
