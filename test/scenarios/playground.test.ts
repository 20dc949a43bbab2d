import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { ROOT, SAMPLE } from "../playground/stage.js";

const env = { PATH: process.env.PATH };
const script = (name: string) => ["--import", "tsx", join(ROOT, "test/playground", name)];

test("the demo plays the whole story and runs the delivered tests", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, script("demo.ts"), { cwd: ROOT, env });
  expect(stdout).toMatch(
    /2 questions[\s\S]*write access[\s\S]*Rejected[\s\S]*Approved[\s\S]*requests changes[\s\S]*has finished/,
  );
  expect(stdout).toMatch(/✔ ignores case[\s\S]*fail 0[\s\S]*What was simulated/);
}, 400_000);

test.concurrent.each([
  ["converge", /Analyze again[\s\S]*in cycle 1[\s\S]*Converge has finished/],
  ["evidence", /went red, then green[\s\S]*Evidence has finished[\s\S]*3 of 3 criteria green/],
  ["bugfix", /Evidence has finished[\s\S]*Bug: fixed and verified/],
])("the %s demo plays to its end and runs the delivered tests", async (name, story) => {
  const { stdout } = await promisify(execFile)(process.execPath, [...script("demo.ts"), name], { cwd: ROOT, env });
  expect(stdout).toMatch(story);
  expect(stdout).toMatch(/fail 0[\s\S]*What was simulated/);
});

test("the playground serves a copy of a project to any REST client and plain git", async () => {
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
  const server = spawn(process.execPath, [...script("main.ts"), "--json", "--project", folder], {
    cwd: ROOT,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    const { api, repo, cloneUrl, tokens } = JSON.parse(line);
    expect(Object.keys(tokens)).toEqual(["admin", "writer", "writer2", "reader", "outsider"]);
    const call = async (path: string, body?: object): Promise<any> => {
      const options = {
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${tokens.writer}` },
        body: JSON.stringify(body),
      };
      return (await fetch(`${api}/repos/${repo}/${path}`, options)).json();
    };
    await call("issues", { title: "Search", body: "Find notes.", labels: ["towpath"] });
    const done = async () => (await call("actions/runs?event=issues")).workflow_runs[0]?.conclusion;
    while (!(await done())) await sleep(200);
    expect(await done()).toBe("success");

    const [pull] = await call("pulls");
    expect(pull.base.ref).toBe("trunk");
    await promisify(execFile)("git", ["fetch", cloneUrl, pull.head.ref], { cwd: folder, env });
    expect(String(git("show", "FETCH_HEAD:OWN.md", "FETCH_HEAD:specs/001-search/spec.md"))).toMatch(
      /Mine[\s\S]*Find notes/,
    );
    expect(String(git("status", "--porcelain"))).toBe("");
  } finally {
    server.kill();
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  }
});
