import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { Project, trace, workflow } from "../../cli/project.js";
import { scene } from "../../scenarios/scene.js";
import { APP } from "../../setup/install/hosted.js";
import { tool } from "../tools.js";

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "Test"],
    [`GIT_${who}_EMAIL`, "test@example.com"],
  ]),
);

function run(project: Project, program: string, ...args: string[]) {
  const env = { ...project.env, ...IDENTITY, npm_config_offline: "true", npm_config_update_notifier: "false" };
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: project.root, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")}:\n${stdout}${stderr}`);
  return stdout;
}

test.each([
  [[]],
  [["--uses", "acme/towpath/action@v1", "--committer", "Bot <bot@example.com>"]],
  [APP],
  [[...APP, "--protect-runs", "--uses", `acme/towpath/action@${"a".repeat(40)}`]],
])("actionlint and zizmor find nothing after init %j", async (args) => {
  const project = new Project({
    ".github/towpath.yml": "tasks: {weekly: {title: Tidy, schedule: 0 6 * * 1}}",
    ".github/workflows/ci.yml": "name: C++\non: push\njobs: {a: {runs-on: ubuntu-latest, steps: [{run: make}]}}\n",
  }).commitAll();
  expect((await project.towpath("init", ...args)).code).toBe(0);
  const files = ["towpath.yml", "towpath-relay.yml", "towpath-reviews.yml"]
    .map((name) => `.github/workflows/${name}`)
    .filter(project.has);
  // This version does not know the key that keeps a job from the Actions cache, nor the action the App's input.
  const ignored = ["-ignore", 'unexpected key "cache-mode"', "-ignore", 'input "app-url" is not defined'];
  expect(run(project, tool("actionlint"), ...ignored, ...files)).toBe("");
  expect(JSON.parse(run(project, tool("zizmor"), "--offline", "--format", "json", ...files))).toEqual([]);
});

test("doctor tries set-up and tests on the last commit, in the sandbox", async () => {
  const config = 'setup: touch ready\ntest: test -f ready && test ! -f draft && test -z "$GH_TOKEN"\n';
  const project = new Project({ ".github/towpath.yml": config }).commitAll();
  project.write({ draft: "" });
  Object.assign(project.env, { GH_TOKEN: "made-up", PATH: `${project.env.PATH}:${resolve(tool("bwrap"), "..")}` });
  await project.towpath("init");
  const { findings } = await project.json("doctor");
  expect(findings.at(-1)).toMatchObject({ status: "ok", message: expect.stringContaining("in the sandbox") });
  expect(project.has("ready")).toBe(false);
});

describe("the package", () => {
  const source = new Project();
  const tag = () => `v${JSON.parse(source.read("package.json")).version}`;

  beforeAll(() => {
    const tracked = execFileSync(
      "git",
      ["-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
      { encoding: "utf8" },
    );
    for (const path of tracked.split("\0").filter(existsSync)) cpSync(path, source.path(path));
    source.commitAll();
    symlinkSync(realpathSync("node_modules"), source.path("node_modules"));
    run(source, "npm", "run", "release");
  });

  test("a release tags the built action once, and leaves the branch alone", () => {
    const files = source.git("ls-tree", "-r", "--name-only", tag()).split("\n");
    const wanted = ["action.yml", "index.mjs", "catalog/catalog.json", "LICENSE", "THIRD-PARTY-NOTICES.txt"];
    expect(files).toEqual(expect.arrayContaining(wanted.map((name) => `action/${name}`)));
    expect(source.git("rev-parse", `${tag()}^`)).toBe(source.git("rev-parse", "main"));
    expect(source.git("status", "--porcelain")).toBe("");
    expect(() => run(source, "npm", "run", "release")).toThrow("Raise the version");
  });

  test("a project that points at the release runs its jobs from there", async () => {
    const commit = source.git("rev-parse", `${tag()}^{commit}`).trim();
    const story = await scene({ install: { uses: `acme/towpath/action@${commit}` } });
    const { gitDir } = await story.stage.github.createRepository({ owner: "acme", name: "towpath", from: source.root });
    source.git("--git-dir", gitDir, "fetch", "--quiet", "--tags", source.root);
    await story.label();
    expect(story.git("ls-tree", "main", ".github/towpath/action")).toBe("");
    expect([story.roles(), (await story.checks()).towpath]).toEqual([["spec"], "pending"]);
  });

  test.each([
    ["npm pack", () => source.path(run(source, "npm", "pack", "--silent").trim())],
    ["a git URL", () => `git+file://${source.root}#${tag()}`],
  ])("works when installed from %s", (_, spec) => {
    const user = new Project({
      "package.json": '{"type": "module"}',
      "flow.yml": workflow([trace("ran")]),
      "step.ts": 'import type { Step } from "towpath/step";\nexport default (() => ({ output: {} })) satisfies Step;\n',
    });
    run(user, "npm", "install", "--no-audit", spec());
    const towpath = (...args: string[]) => run(user, user.path("node_modules/.bin/towpath"), ...args);
    expect(readdirSync(user.path("node_modules")).filter((name) => !name.startsWith("."))).toEqual(["towpath"]);
    expect(towpath("list")).toContain("spec-plan-build");
    towpath("run", "flow.yml");
    expect(user.trace()).toEqual(["ran"]);
    towpath("init");
    expect(user.has(".github/towpath/action/node_modules/towpath/catalog/spec-plan-build/prompts/spec.md")).toBe(true);
    expect(run(user, process.execPath, "-p", 'require("towpath/schemas/config.json").title')).toContain("Towpath");
    run(user, join(process.cwd(), "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "step.ts");
  });
});
