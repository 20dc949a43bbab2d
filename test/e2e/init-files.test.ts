import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, renameSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Ajv } from "ajv";
import { parse } from "yaml";
import { Project } from "../cli/project.js";
import { findWorkflowErrors } from "../local-github/actions/validation.js";
import { APP, WORKING } from "../setup/install/hosted.js";

const RELAY = ".github/workflows/towpath-relay.yml";
const ci = (head: string) => `${head}\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: make}]}}\n`;
const edit = (project: Project, path: string, from: string | RegExp, to: string) =>
  project.write({ [path]: project.read(path).replace(from, to) });

async function installed(files = {}, ...args: string[]) {
  const project = new Project(files);
  expect(await project.towpath("init", ...args)).toMatchObject({ code: 0 });
  return project;
}

/** Runs `init` of a later Towpath whose shipped workflow file differs, and returns what it says of that file. */
function upgrade(project: Project, from: string, to: string) {
  const later = new Project();
  for (const path of ["package.json", "dist/action", "dist/cli", "dist/workflows"])
    cpSync(path, later.path(path), { recursive: true });
  edit(later, "dist/workflows/towpath.yml", from, to);
  const options = { cwd: project.root, env: project.env, encoding: "utf8" } as const;
  const { stdout } = spawnSync(process.execPath, [later.path("dist/cli/towpath.cjs"), "init"], options);
  return stdout.split("\n").find((line) => line.endsWith(WORKING));
}

test("from a subfolder, all lands at the top, in spite of .gitignore, and a second run changes nothing", async () => {
  const project = new Project({ ".gitignore": "*.mjs\n*.json\nnode_modules/\n", "sub/go.mod": "" }).commitAll();
  project.env.SPECIFY_INIT_DIR = project.path("sub");
  const { stdout, stderr } = await project.towpath("init");
  expect(stdout).toContain("gh secret set ANTHROPIC_API_KEY");
  expect(stderr).toContain("No labels were created");
  project.git("add", "--all");
  project.git("commit", "--quiet", "--message=Install");
  const files = project.git("ls-files").split("\n");
  const { main } = parse(project.read(".github/towpath/action/action.yml")).runs;
  expect(files).toContain(`.github/towpath/action/${main}`);
  // The project's linters and formatters would take these for its own.
  expect(files.filter((path) => /\.(m?js|md)$/.test(path) && !path.includes("/node_modules/"))).toEqual([]);
  await project.towpath("init");
  expect(project.git("status", "--porcelain", "--ignored")).toBe("");
});

test("what is detected is printed and written, in a short file that fits the schema beside it", async () => {
  const project = new Project({
    ".specify/integration.json": '{"integration": "codex"}',
    ".kiro/specs/a/tasks.md": "",
    "package.json": '{"scripts": {"test": "jest"}}',
    "package-lock.json": "{}",
    ".npmrc": "registry=https://npm.example/",
  });
  const { stdout } = await project.towpath("init");
  expect(stdout).toMatch(
    /codex\n.*Spec Kit; Kiro\n.*npm ci\n.*npm test\n.*npm.example; registry.npmjs.org\n.*set OPENAI_API_KEY/s,
  );
  const text = project.read(".github/towpath.yml");
  const config = parse(text);
  expect(config).toEqual({
    agent: "codex",
    workflow: "speckit",
    setup: ["npm ci"],
    test: "npm test",
    network: { hosts: ["npm.example", "registry.npmjs.org"] },
  });
  expect(text.split("\n").length).toBeLessThan(30);
  const schema = JSON.parse(project.read(`.github/${/\$schema=(.*)/.exec(text)?.[1]}`));
  const fits = new Ajv({ strict: false }).compile(schema);
  expect([fits(config), fits({ ...config, agnet: "codex" })]).toEqual([true, false]);
});

const REAL_CI = `on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    services:
      db: { image: "postgres:17", ports: [5432], env: { POSTGRES_PASSWORD: pw } }
    steps:
      - uses: actions/setup-node@v4
        with: { node-version-file: web/.nvmrc, cache: npm }
      - run: npm ci && npm test
        working-directory: web
        env:
          PGPORT: \${{ job.services.db.ports[5432] }}
      - run: npm publish
`;

test("the project's CI is shown and taken, and a later run follows it with the user's edits kept", async () => {
  const path = ".github/workflows/ci.yml";
  const project = new Project({ [path]: REAL_CI, "web/package.json": "{}" });
  const { stdout } = await project.towpath("init", ...APP, "--uses", "acme/towpath/action@v1");
  expect(stdout).toMatch(
    /From .github.workflows.ci.yml\n.*setup-node.*postgres:17.*Left out: +npm publish \(it deploys/s,
  );
  expect(parse(project.read(".github/towpath.yml"))).toMatchObject({
    setup: ["cd web && npm ci"],
    test: "cd web && npm test",
    env: { PGPORT: "5432" },
    network: { hosts: ["registry.npmjs.org"], ports: [5432] },
  });
  expect(findWorkflowErrors(WORKING, project.read(WORKING))).toEqual([]);
  expect(parse(project.read(WORKING)).jobs.towpath).toMatchObject({
    permissions: { contents: "read" },
    services: { db: { image: expect.stringContaining("&& 'postgres:17' || ''"), ports: ["5432:5432"] } },
    steps: [
      { with: { "sparse-checkout": ".github/towpath/action\nweb\n", "persist-credentials": false } },
      { uses: "actions/setup-node@v4", with: { "node-version-file": "web/.nvmrc" } },
      { uses: "acme/towpath/action@v1" },
    ],
  });

  project.write({ ".github/towpath.yml": "test: mine\n" });
  edit(project, WORKING, "postgres:17", "postgres:16");
  edit(project, path, "setup-node@v4", "setup-node@v5");
  expect(await project.towpath("init")).toMatchObject({ code: 0, stdout: expect.stringContaining("List 5432 under") });
  expect(project.read(WORKING)).toMatch(/postgres:16.*setup-node@v5/s);
  expect(project.read(".github/towpath.yml")).toBe("test: mine\n");
});

test("a job that the user has given toolchains gets none from CI", async () => {
  const project = await installed();
  edit(project, WORKING, "      - uses: ./", "      - uses: actions/setup-node@v3\n$&");
  const mine = parse(project.read(WORKING)).jobs;
  project.write({ ".github/workflows/ci.yml": REAL_CI });
  expect((await project.towpath("init")).code).toBe(0);
  expect(parse(project.read(WORKING)).jobs).toEqual(mine);
});

test("the job hears the CI that work branches start, and the tasks' schedules", async () => {
  const project = await installed({
    ".github/workflows/a.yml": ci("name: C++ [ci]\non: [pull_request]"),
    ".github/workflows/b.yaml": ci("on: {push: {branches: ['**', '!main']}}"),
    ".github/workflows/deploy.yml": ci("name: Deploy\non: {push: {branches: [main, '*']}}"),
    ".github/workflows/release.yml": ci("name: Release\non: {push: {tags: [v*]}}"),
    ".github/workflows/broken.yml": "on: [",
    ".github/towpath.yml": "tasks:\n  a: {title: A, schedule: '0  6 * * 1'}\n  b: {title: B, schedule: 0 6 * * 1}\n",
  });
  const { on } = parse(project.read(WORKING));
  expect(on.workflow_run.workflows).toEqual([
    "Towpath relay for reviews",
    "Towpath relay",
    "C\\+\\+ \\[ci\\]",
    ".github/workflows/b.yaml",
  ]);
  expect(on.schedule.slice(1)).toEqual([{ cron: "0 6 * * 1" }]);
});

test("an upgrade replaces the action, and keeps edits, their line endings and the configuration", async () => {
  const project = await installed();
  const old = ".github/towpath/action/node_modules/towpath/old.mjs";
  project.write({ [old]: "", ".github/towpath.yml": "test: mine\n" });
  edit(project, WORKING, "runs-on: ubuntu-latest", "runs-on: [self-hosted] # ours");
  edit(project, WORKING, /\n/g, "\r\n");
  expect(upgrade(project, "43 5", "44 5")).toContain("with your edits kept");
  expect(project.read(WORKING)).toMatch(/44 5.*runs-on: \[self-hosted\] # ours\r\n/s);
  expect([project.has(old), project.read(".github/towpath.yml")]).toEqual([false, "test: mine\n"]);
});

test("a conflict loses neither side, and stays until it is settled", async () => {
  const project = await installed();
  edit(project, WORKING, "43 5", "1 1");
  const mine = project.read(WORKING);
  expect(upgrade(project, "43 5", "44 5")).toContain("Could not merge");
  expect(project.read(`${WORKING}.conflict`)).toMatch(/<<<<<<< yours.*1 1.*44 5.*>>>>>>> towpath/s);
  edit(project, `${WORKING}.conflict`, /<<<<<<<.*>>>>>>> towpath\n/s, '    - cron: "2 2 * * *"\n');
  expect(await project.towpath("init")).toMatchObject({ code: 1, stdout: expect.stringContaining("Settle") });
  expect(project.read(WORKING)).toBe(mine);
  renameSync(project.path(`${WORKING}.conflict`), project.path(WORKING));
  expect(upgrade(project, "43 5", "44 5")).toContain("Kept");
  expect(project.read(WORKING)).toContain("2 2 * * *");
});

test("a clean merge that would break the file is a conflict, as is a file that init never wrote", async () => {
  const project = await installed();
  project.write({ [WORKING]: `${project.read(WORKING)}run-name: Mine\n` });
  expect(upgrade(project, "name: Towpath\n", "name: Towpath\nrun-name: Theirs\n")).toContain("Could not merge");
  const other = new Project({ [WORKING]: ci("on: push") });
  expect((await other.towpath("init")).code).toBe(1);
  expect(other.read(WORKING)).toBe(ci("on: push"));
});

test("options are remembered, merge with edits, and can be taken back", async () => {
  const project = await installed();
  edit(project, WORKING, "runs-on: ubuntu-latest", "runs-on: ubuntu-24.04");
  const plain = project.read(WORKING);
  await project.towpath("init", ...APP, "--uses", "acme/towpath/action@v1", "--committer", "Bot <bot@example.com>");
  expect((await project.towpath("init")).code).toBe(0);
  const { on, jobs } = parse(project.read(WORKING));
  expect(Object.keys(on).sort()).toEqual(["schedule", "workflow_dispatch"]);
  expect(jobs.towpath.permissions).toEqual({ "id-token": "write" });
  expect(jobs.towpath).toMatchObject({
    "runs-on": "ubuntu-24.04",
    steps: [
      {
        uses: "acme/towpath/action@v1",
        with: { "app-url": APP[1] },
        env: { TOWPATH_COMMITTER: "Bot <bot@example.com>" },
      },
    ],
  });
  expect([RELAY, ".github/towpath/action"].filter(project.has)).toEqual([]);
  await project.towpath("init", "--no-app", "--no-uses", "--no-committer");
  expect(project.read(WORKING)).toBe(plain);
  expect([RELAY, ".github/towpath/action"].every(project.has)).toBe(true);
});

test.each([
  [["--uses", "acme/towpath"], {}, "owner/repo/action@ref"],
  [["--app-url", "https://towpath.example.com"], {}, "--app-id takes"],
  [["--app-url", "http://towpath.example.com", "--app-id", "1"], {}, "https address"],
  [["--protect-runs"], {}, "need the App"],
  [["--committer", "bot"], {}, "Name <email>"],
  [["--ruleset", "--repo", "acme/notes"], {}, "GH_TOKEN"],
  [[], { ".github/towpath.yml": "agnet: claude" }, 'Did you mean "agent"'],
  [[], { ".github/towpath.yml": "agent: claude." }, 'no agent called "claude."'],
  [[], { ".github/towpath.yml": 'budget: {cost: "12.5"}' }, "without quotes"],
  [[], { ".github/towpath/install.json": '{"version": "99.0.0"}' }, "Upgrade the command line"],
])("%j is refused before anything is written", async (args, files, reason) => {
  const project = new Project(files);
  const before = readdirSync(project.root, { recursive: true });
  expect(await project.towpath("init", ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  expect(readdirSync(project.root, { recursive: true })).toEqual(before);
});
