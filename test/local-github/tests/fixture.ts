import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect } from "@jest/globals";
import { createRun, type LocalGitHub, type LocalGitHubOptions, startJob, startLocalGitHub } from "../index.js";

const started: LocalGitHub[] = [];

afterEach(async () => {
  const all = started.splice(0);
  await Promise.all(all.map((github) => github.stop()));
  expect(all.flatMap((github) => github.violations)).toEqual([]);
});

export function write(folder: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export async function setUp(files: Record<string, string> = {}, options: LocalGitHubOptions = {}) {
  const github = await startLocalGitHub(options);
  started.push(github);
  const from = mkdtempSync(join(github.folder, "source-"));
  write(from, { "README.md": "one\ntwo\nthree\n", ...files });
  const repo = await github.createRepository({ owner: "acme", name: "sample", from });
  const at = repo.params;
  const writer = github.client("writer");

  /** A job that the test itself plays. */
  const job = (permissions) => {
    const run = createRun(repo, { path: ".github/workflows/manual.yml" });
    const played = startJob(run, permissions);
    return { run, job: played, api: github.clientFor(played.token) };
  };

  const openPull = async (changes: Record<string, string | null> = { "a.txt": "a\n" }, extra = {}) => {
    const branch = `topic/${repo.issues.length + 1}`;
    const sha = await repo.push("writer", { branch, files: changes });
    const { data } = await writer.pulls.create({ ...at, head: branch, base: "main", title: "A change", ...extra });
    return {
      branch,
      sha,
      data,
      pull: { ...at, pull_number: data.number },
      issue: { ...at, issue_number: data.number },
    };
  };

  /** A working copy driven by plain git. */
  const clone = async (token: string, ...flags: string[]) => {
    const folder = mkdtempSync(join(github.folder, "clone-"));
    const env = {
      PATH: process.env.PATH,
      HOME: folder,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
    };
    const git = (...args: string[]) =>
      new Promise<string>((resolve, reject) => {
        const all = ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args];
        execFile("git", all, { cwd: folder, env }, (error, out) => (error ? reject(error) : resolve(out.trim())));
      });
    await git("clone", "-q", ...flags, repo.cloneUrl().replace("://", `://x-access-token:${token}@`), ".");
    const commit = async (changes: Record<string, string | Buffer>) => {
      write(folder, changes);
      await git("add", "--all");
      await git("commit", "-qm", "Change");
      return git("rev-parse", "HEAD");
    };
    return { git, commit, folder };
  };

  return { github, repo, at, writer, admin: github.client("admin"), job, openPull, clone };
}

export function refusal(status: number, text = "") {
  return { status, message: expect.stringContaining(text) };
}

export function ruleset(include: string[], ...rules: object[]): any {
  return { name: include.join(), enforcement: "active", conditions: { ref_name: { include, exclude: [] } }, rules };
}

export function requiredCheck(context: string) {
  const parameters = { strict_required_status_checks_policy: false, required_status_checks: [{ context }] };
  return { type: "required_status_checks", parameters };
}
