import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { CLI, gate, Project, shell, workflow } from "./project.js";

test("a run in a subfolder follows the rules of the repository around it", async () => {
  const build = "mkdir -p dist; touch dist/x a.log a.local a.swp run.bat; echo new > kept.log; echo x > stray";
  const project = new Project({
    ".gitignore": "*.log\n/apps/*/dist/\n/stray\n",
    ".gitattributes": "*.bat text eol=crlf\n",
    "apps/web/.specify/keep": "",
    "apps/web/run.bat": "a\r\n",
    "apps/web/kept.log": "old",
    "apps/web/w.yml": workflow([shell("build", build, { paths: ["docs"] })]),
  }).commitAll();
  project.git("add", "--force", "apps/web/kept.log");
  project.git("config", "--global", "core.excludesFile", project.path("global"));
  project.write({ ".git/info/exclude": "*.local\n", global: "*.swp\n" });
  const options = { cwd: project.path("apps/web"), env: project.env, encoding: "utf8" } as const;
  const { stdout, stderr } = spawnSync(process.execPath, [CLI, "run", "w.yml"], options);
  expect(stdout + stderr).toContain("but changed `kept.log`, `stray`.");
});

test("a run resumes over the locks and half-written files that a kill or a full disk left", async () => {
  const steps = [
    shell("a", "echo a > a", { produces: "a" }),
    gate("look"),
    shell("b", "echo b > b", { produces: "b" }),
  ];
  const project = new Project({ ".specify/keep": "", "w.yml": workflow(steps) });
  project.env.SPECKIT_WORKFLOW_RUN_ID = "r";
  await project.towpath("run", "w.yml");
  const left = {
    ".towpath/work/index.lock": "",
    ".towpath/work/index-draft-0.lock": "",
    ".towpath/work/git/refs/heads/work.lock": "",
    ".towpath/work/git/HEAD.lock": "",
    ".towpath/work/git/HEAD": "",
    ".towpath/work/git/config": "[co",
    ".towpath/lock": "+12",
    "state.json": '{"step_res',
    "log.jsonl": '{"event":',
  };
  project.write(
    Object.fromEntries(Object.entries(left).map(([name, text]) => [`.specify/workflows/runs/r/${name}`, text])),
  );
  expect(await project.json("approve", "r")).toMatchObject({ status: "completed" });
  expect(JSON.parse(project.runFile("r", "state.json"))).toMatchObject({ status: "completed" });
  expect(JSON.parse(project.runFile("r", "log.jsonl").split("\n")[0] as string)).toHaveProperty("event");
});
