import { execFile, execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { ISSUE, servePlayground } from "../playground/served.js";
import { ROOT, SAMPLE } from "../playground/stage.js";

const env = { PATH: process.env.PATH };
const DEMO = ["--import", "tsx", join(ROOT, "test/playground/demo.ts")];

test("the demo plays the whole story and runs the delivered tests", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, DEMO, { cwd: ROOT, env });
  expect(stdout).toMatch(
    /2 questions[\s\S]*write access[\s\S]*Rejected[\s\S]*Approved[\s\S]*requests changes[\s\S]*has finished\n.*passed. Merge/,
  );
  expect(stdout).toMatch(/✔ ignores case[\s\S]*fail 0[\s\S]*What was simulated/);
}, 400_000);

test.concurrent.each([
  ["converge", /Analyze again[\s\S]*in cycle 1[\s\S]*Converge has finished/],
  ["evidence", /went red, then green[\s\S]*Evidence has finished[\s\S]*3 of 3 criteria green/],
  ["bugfix", /Evidence has finished[\s\S]*Bug: fixed and verified/],
  ["speckit", /Review the spec[\s\S]*Review the plan[\s\S]*Spec Kit cycle has finished\n.*No gate has shown/],
  ["qa --app", /meets the spec[\s\S]*What was real: the App's server/],
  [
    "qa",
    /rejected this version[\s\S]*pushes a fix[\s\S]*rejected the older commit[\s\S]*as it is\n.*`\/qa`[\s\S]*meets the spec/,
  ],
])("the %s demo plays to its end and runs the delivered tests", async (name, story) => {
  const { stdout } = await promisify(execFile)(process.execPath, [...DEMO, ...name.split(" ")], { cwd: ROOT, env });
  expect(stdout).toMatch(story);
  expect(stdout).toMatch(/fail 0[\s\S]*What was simulated/);
});

test("the playground serves a copy of a project, in which any REST client and plain git take an issue to the end", async () => {
  const folder = mkdtempSync(join(tmpdir(), "towpath-project-"));
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd: folder,
      env,
      stdio: "pipe",
    });
  cpSync(SAMPLE, folder, { recursive: true });
  writeFileSync(join(folder, "OWN.md"), "Mine.\n");
  for (const args of [
    ["init", "-b", "trunk"],
    ["add", "."],
    ["commit", "-m", "Mine"],
  ])
    git(...args);
  try {
    const { cloneUrl, tokens, call, act } = await servePlayground(["--project", folder]);
    expect(Object.keys(tokens)).toEqual(["admin", "writer", "writer2", "reader", "outsider"]);
    await act("issues", ISSUE);

    const [pull] = await call("pulls");
    expect(pull.base.ref).toBe("trunk");
    await promisify(execFile)("git", ["fetch", cloneUrl, pull.head.ref], { cwd: folder, env });
    expect(String(git("show", "FETCH_HEAD:OWN.md", "FETCH_HEAD:specs/001-search/spec.md"))).toMatch(
      /Mine[\s\S]*Find notes/,
    );
    expect(String(git("status", "--porcelain"))).toBe("");

    const asAdmin = Object.assign(new URL(cloneUrl), { username: "admin", password: tokens.admin }).href;
    git("checkout", "--quiet", "--detach", pull.base.sha);
    git("commit", "--allow-empty", "-m", "On the default branch");
    await promisify(execFile)("git", ["push", asAdmin, "HEAD:trunk"], { cwd: folder, env });
    await act(`pulls/${pull.number}/reviews`, { event: "APPROVE" });
    for (const _ of ["plan", "review"]) await act(`issues/${pull.number}/comments`, { body: "/approve" });
    const { draft, head } = await call(`pulls/${pull.number}`);
    expect([draft, (await call(`commits/${head.sha}/status`)).state]).toEqual([false, "success"]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
