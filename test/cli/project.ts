import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "@jest/globals";
import { stringify } from "yaml";

export const CLI = resolve("dist/cli/towpath.cjs");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "towpath-cli-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function workflow(steps, more = {}, id = "test") {
  return stringify(
    { schema_version: "1.0", workflow: { id, name: id, version: "1.0.0" }, ...more, steps },
    { version: "1.1" },
  );
}

export const shell = (id, run, more = {}) => ({ id, type: "shell", run, ...more });
export const trace = (id, text = id) => shell(id, `echo "${text}" >> trace.txt`);
export const gate = (id, more = {}) => ({ id, type: "gate", message: `Pass ${id}?`, ...more });

/** A folder in which the built command line runs, with a home of its own and nothing of this environment but PATH. */
export class Project {
  readonly root = mkdtempSync(join(scratch, "project-"));
  readonly env: Record<string, string> = {
    PATH: process.env.PATH ?? "",
    HOME: mkdtempSync(join(scratch, "home-")),
    USER: "tester",
  };

  constructor(files: Record<string, string | Uint8Array> = {}) {
    this.write(files);
  }

  write(files: Record<string, string | Uint8Array>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(path)), { recursive: true });
      writeFileSync(this.path(path), content, { mode: path.startsWith("bin/") ? 0o755 : 0o644 });
    }
  }

  path = (path) => join(this.root, path);
  has = (path) => existsSync(this.path(path));
  read = (path) => readFileSync(this.path(path), "utf8");
  trace = () => (this.has("trace.txt") ? this.read("trace.txt").trimEnd().split("\n") : []);
  runFile = (id, name) => this.read(`.specify/workflows/runs/${id}/${name}`);

  git(...args) {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...identity, ...args], { cwd: this.root, env: this.env, encoding: "utf8" });
  }

  commitAll() {
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message=Start");
    return this;
  }

  start(...args) {
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: this.root,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const result = { code: -1, stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (result.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (result.stderr += text));
    const done = new Promise<typeof result>((end) => child.on("close", (code) => end({ ...result, code: code ?? -1 })));
    return { child, done };
  }

  towpath = (...args) => this.start(...args).done;

  async json(...args) {
    const { stdout, stderr } = await this.towpath(...args, "--json");
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  }
}

export async function until(condition: () => boolean) {
  for (let tries = 0; !condition(); tries++) {
    if (tries > 3000) throw new Error(`never came true: ${condition}`);
    await sleep(10);
  }
}
