import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { servePlayground } from "../playground/served.js";

const SECRET = "made-up-credential";
const folder = mkdtempSync(join(tmpdir(), "towpath-manual-"));
afterAll(() => rmSync(folder, { recursive: true }));

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: folder, env: { PATH: process.env.PATH }, stdio: "pipe" });
const git = (...args: string[]) =>
  String(run("git", "-C", "project", "-c", "user.name=a", "-c", "user.email=a@example.com", ...args));

function write(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** An npm mirror with the one package `greeting`. As a proxy it leads nowhere, so no request can leave the machine. */
async function startMirror() {
  const manifest = { name: "greeting", version: "1.0.0" };
  write({ "package/package.json": JSON.stringify(manifest), "package/index.js": 'module.exports = "hello";' });
  const tarball = run("tar", "-cz", "package");
  const headers: IncomingHttpHeaders[] = [];
  const server = createServer((request, response) => {
    headers.push(request.headers);
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `http://${request.headers.host}/greeting.tgz` } } };
    const bodies = { "/greeting": JSON.stringify({ name: "greeting", versions }), "/greeting.tgz": tarball };
    const body = bodies[request.url ?? ""];
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, headers };
}

const STEPS = [
  { id: "draft", type: "prompt", prompt: "Draft it: {{ inputs.spec }}", produces: ["docs/draft.md"] },
  {
    id: "read",
    type: "fan-out",
    items: "{{ ['left', 'right'] }}",
    max_concurrency: 2,
    step: { id: "look", type: "prompt", prompt: "Look {{ item }}.", read_only: true },
  },
  { id: "accept", type: "gate", message: "Is it good?" },
];

const CI = {
  name: "CI",
  on: "pull_request",
  jobs: {
    test: {
      "runs-on": "${{ matrix.os }}",
      strategy: { matrix: { os: ["ubuntu-latest", "windows-latest"] } },
      steps: [{ run: "npm view greeting version" }],
    },
  },
};

function createProject() {
  write({
    "project/package.json": JSON.stringify({ dependencies: { greeting: "1.0.0" } }),
    "project/.github/workflows/ci.yml": stringify(CI),
    "project/.gitignore": "node_modules\n",
    "project/.specify/workflows/own/workflow.yml": stringify({
      workflow: { id: "own", name: "Own" },
      inputs: { spec: { type: "string", required: true } },
      steps: STEPS,
    }),
  });
  git("init", "--initial-branch=trunk");
  git("add", ".");
  git("commit", "--message=Mine");
  return join(folder, "project");
}

test("a script plays the agent and the people on a copy of a project, in the sandbox, from label to green check", async () => {
  const mirror = await startMirror();
  write({ "home/.npmrc": `registry=http://${mirror.host}/\n//${mirror.host}/:_authToken=${SECRET}\n` });
  const env = { HOME: join(folder, "home"), HTTPS_PROXY: `http://me:${SECRET}@${mirror.host}`, OPENAI_API_KEY: SECRET };
  const args = ["--project", createProject(), "--agent", "manual", "--secret", "DEPLOY_KEY"];
  const served = await servePlayground(args, { ...env, DEPLOY_KEY: SECRET });
  const { play, playWithInput, start, call, tokens, cloneUrl } = served;
  expect((await call("actions/secrets")).secrets.map(({ name }) => name)).toContain("DEPLOY_KEY");
  expect(Object.keys(tokens)).toEqual(["admin", "writer", "writer2", "reader", "outsider"]);
  await play(125, "run", "true");
  const remote = cloneUrl.replace("://", `://x-access-token:${tokens.writer}@`);
  const plainGit = (...args: string[]) =>
    String(execFileSync("git", args, { cwd: folder, env: { PATH: process.env.PATH }, stdio: "pipe" }));
  plainGit("clone", "--bare", remote, "clone.git");
  plainGit("-C", "clone.git", "push", "origin", "HEAD:refs/tags/by-hand");
  expect(plainGit("ls-remote", remote)).toContain("refs/tags/by-hand");

  const screenshot = `${resolve("docs/images/playground.png")}#The page`;
  await play(0, "issue", "Greet", "Say hello.", "--attach", screenshot, "--label", "towpath:own");
  const first = await play(0, "wait");
  expect(first).toMatch(/=== Call 1 ===\nSession: new\n[\s\S]*Draft it: Greet\s+Say hello/);
  expect(await play(0, "run", "head", "-c4", /(\S+\.png) is "The page"/.exec(first)?.[1] ?? "")).toMatch(/PNG$/);

  // The set-up that `init` detected has installed from the mirror, whose token reaches nobody.
  expect(await play(0, "run", `id -un; node -p 'require("greeting")'`)).toBe("towpath\nhello\n");
  const seen = await play(0, "run", "env; cat .github/towpath.yml");
  expect(seen).toMatch(/pass_env:\s+- NPM_CONFIG_GLOBALCONFIG/);
  expect(seen + JSON.stringify(mirror.headers)).not.toContain(SECRET);
  expect(mirror.headers.filter((headers) => headers.authorization)).toEqual([]);
  await play(1, "run", "test", "-e", env.HOME);

  const both = await playWithInput("in", "run", "cat; echo problem >&2; exit 7");
  expect(both).toEqual({ code: 7, stdout: "in", stderr: "problem\n" });
  expect(await play(0, "run", "printf", "%s|", "two words", "--timeout")).toBe("two words|--timeout|");
  await play(124, "run", "--timeout", "1", "sleep 600");

  // A player who goes away takes their command with them, and leaves the call open.
  const left = start("run", "trap 'touch /tmp/ended; exit' TERM; echo begun; sleep 600 & wait");
  await once(left.child.stdout, "data");
  left.child.kill("SIGKILL");
  await play(0, "run", "--timeout", "60", "until [ -e /tmp/ended ]; do sleep 0.05; done");

  await play(0, "answer", "I wrote nothing.");
  await play(125, "answer", "Again.");
  expect(await play(0, "wait")).toMatch(/Call 2 ===\nSession: goes on from call 1\n[\s\S]*# Repair/);
  await playWithInput("It's $HOME, `as is`.\n", "write", "docs/draft.md");
  await playWithInput("Drafted.", "answer");

  expect(await play(0, "wait", "--call", "4")).toMatch(/\(read-only\)[\s\S]*Also waiting: call 3/);
  expect((await playWithInput("x", "write", "thrown-away.md")).stderr).toBe("");
  await play(0, "answer", "--call", "3", "Looked.");
  await play(0, "fail", "The model is away.", "--code", "75");
  expect(await play(3, "wait")).toMatch(/The model is away[\s\S]*agent\.unavailable/);
  await play(0, "comment", "/retry");
  expect(await play(0, "wait")).toMatch(/Call 5 ===[\s\S]*Look (left|right)/);
  await play(0, "answer", "Looked.");
  expect(await play(3, "wait")).toMatch(/Is it good\?[\s\S]*pending +towpath\/accept[\s\S]*waiting +CI .*approve/);

  await play(1, "push", "--as", "reader", "echo no > docs/draft.md");
  const pushed = await play(0, "push", "-m", "Add a line", "echo More. >> docs/draft.md");
  expect(await play(3, "wait")).toMatch(/Skipped: CI .*windows-latest[\s\S]*success +test \(ubuntu-latest\)/);
  expect(await play(0, "show", "--diff", "docs")).toContain("+It's $HOME, `as is`.\n+More.");
  await play(0, "review", "comment", "A good line.", "--line", "docs/draft.md:2", "--as", "writer2");
  await play(0, "review", "comment", "See this.", "--attach", screenshot, "--inline", "docs/draft.md:1-2: Both.");
  const [, thread = ""] = /On docs\/draft.md:1-2: Both\. \[thread (\d+)/.exec(await play(0, "show")) ?? [];
  await play(0, "comment", "Fine after all.", "--thread", thread);
  await play(0, "resolve", thread);
  await play(2, "comment", "Nothing.", "--attach", "no-such-file.png");
  expect(await play(0, "show")).toMatch(/alt="The page" src=".*user-attachments[\s\S]*Fine after all\. \[thread/);
  await play(0, "comment", `/approve ${/^Pushed (\w+)/.exec(pushed)?.[1]}`);
  expect(await play(3, "wait")).toMatch(/Own has finished[\s\S]*success +towpath: /);
  expect(await play(0, "show")).toMatch(/Issue #1: Greet[\s\S]*Add a line[\s\S]*On docs\/draft.md:2: A good line\./);
  const [, job = ""] = /Job (\d+), Towpath \/ Work/.exec(await play(0, "log")) ?? [];
  expect(await play(0, "log", job)).toContain("Run ./.github/towpath/action");
  await play(0, "api", "PUT", "pulls/2/merge");
  expect(await call("pulls/2")).toMatchObject({ merged: true, base: { ref: "trunk" } });
  expect([git("status", "--porcelain"), git("log", "--format=%s")]).toEqual(["", "Mine\n"]);

  await play(0, "issue", "Never mind", "Say goodbye.", "--label", "towpath:own");
  await play(0, "wait");
  const cancelled = start("run", "sleep 600");
  await play(0, "comment", "/cancel");
  expect(await cancelled).toMatchObject({ code: 125, stderr: expect.stringContaining("Call 6 ended unanswered") });
  expect(await play(3, "wait", "--rest")).toMatch(/cancelled/i);

  await play(0, "stop");
  expect(await play(2, "wait")).toContain("No playground is running");
});
