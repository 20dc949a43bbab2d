import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { createRun, finishRun, type GitHubEvent, startJob } from "../../local-github/index.js";
import { ROOT } from "../../playground/stage.js";
import { generateWorkflowVariants, OWN_CI } from "../../project/generated-workflows.js";
import { scene } from "../../scenarios/scene.js";
import { tool } from "../tools.js";

const run = promisify(execFile);
const variants = mkdtempSync(join(tmpdir(), "workflow-variants-"));
afterAll(() => rmSync(variants, { recursive: true }));

const FILES = [join(ROOT, OWN_CI)];
for (const [name, text] of generateWorkflowVariants()) {
  writeFileSync(join(variants, name), text);
  FILES.push(join(variants, name));
}

test("actionlint finds nothing in the project's own workflow, or in any that init writes", async () => {
  // This version does not know the key that keeps a job from writing the Actions cache.
  const { stdout } = await run(tool("actionlint"), ["-ignore", 'unexpected key "cache-mode"', ...FILES], {
    cwd: "/",
    env: {},
  });
  expect(stdout).toBe("");
});

test("zizmor finds nothing in them", async () => {
  const { stdout } = await run(tool("zizmor"), ["--offline", "--format", "json", ...FILES], {
    env: { HOME: process.env.HOME },
  });
  expect(JSON.parse(stdout)).toEqual([]);
});

test("under act and Node 24, the shipped workflow starts a run, skips chatter, and resumes on /approve", async () => {
  const story = await scene({ installedAction: true });
  const { github, repo, folder } = story.stage;
  const events: GitHubEvent[] = [];
  github.on("event", (event) => events.push(event));
  github.faults.holdEvents();

  const project = join(folder, "project");
  const workflow = readFileSync(join(project, ".github/workflows/towpath.yml"), "utf8");
  // act does not know the key that keeps the job from writing the Actions cache.
  expect(parse(workflow).jobs.towpath["cache-mode"]).toBe("read");
  writeFileSync(join(folder, "towpath.yml"), workflow.replace(/^ *cache-mode:.*\n/m, ""));
  mkdirSync(join(folder, "home"));

  const act = async (name: string) => {
    writeFileSync(join(folder, "event.json"), JSON.stringify(events.findLast((event) => event.name === name)?.payload));
    const actionsRun = createRun(repo, { path: ".github/workflows/towpath.yml" });
    const { token } = startJob(actionsRun, parse(workflow).jobs.towpath.permissions);
    const variables = {
      GITHUB_API_URL: github.url,
      GITHUB_SERVER_URL: github.url,
      GITHUB_GRAPHQL_URL: `${github.url}/graphql`,
      GITHUB_REPOSITORY: repo.fullName,
      GITHUB_REF: "refs/heads/main",
      GITHUB_RUN_ID: actionsRun.id,
    };
    const flags = `-P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server --cache-server-addr 127.0.0.1
      --artifact-server-addr 127.0.0.1 --container-daemon-socket - -s GITHUB_TOKEN=${token}`.split(/\s+/);
    const args = [name, "-e", join(folder, "event.json"), "-W", join(folder, "towpath.yml"), ...flags];
    const env = {
      PATH: `${dirname(tool("node"))}:/usr/bin:/bin`,
      HOME: join(folder, "home"),
      ACT_DISABLE_VERSION_CHECK: "1",
      DOCKER_HOST: `unix://${folder}/no-docker`,
    };
    const given = Object.entries(variables).flatMap(([key, value]) => ["--env", `${key}=${value}`]);
    const { stdout } = await run(tool("act"), [...args, ...given], { cwd: project, env }).catch((error) => {
      throw new Error(`${error.stdout}\n${error.stderr}`);
    });
    finishRun(actionsRun);
    return stdout;
  };

  await story.label("towpath", "writer", false);
  expect(await act("issues")).toContain("Job succeeded");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/spec": "pending" });

  await story.post("Reads well, and/or so I think.");
  expect(await act("issue_comment")).not.toContain("Job succeeded");

  await story.post("/approve");
  await act("issue_comment");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/spec": "success", "towpath/plan": "pending" });
});
