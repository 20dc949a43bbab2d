import { appendFileSync, existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { git, identity } from "./command.js";

const CONFIG = `[uploadpack]
  allowFilter = true
  allowAnySHA1InWant = true
[receive]
  autogc = false
[gc]
  auto = 0
[maintenance]
  auto = false
[core]
  fsync = none
`;

async function initialise(gitDir: string, branch: string): Promise<void> {
  mkdirSync(gitDir, { recursive: true });
  await git(gitDir, ["init", "-q", "--bare", "--template=", `--initial-branch=${branch}`]);
  appendFileSync(join(gitDir, "config"), CONFIG);
}

/** Copies a git repository's branches and tags, or commits a plain folder. Returns the default branch. */
export async function createBareRepository(gitDir: string, from: string): Promise<string> {
  const source = resolve(from);
  if (existsSync(join(source, ".git")) || existsSync(join(source, "objects", "pack"))) {
    const current = String(await git(source, ["branch", "--show-current"])).trim();
    await initialise(gitDir, current || "main");
    const refspecs = current ? ["refs/heads/*:refs/heads/*"] : ["HEAD:refs/heads/main"];
    await git(gitDir, ["fetch", "-q", "--update-shallow", "--tags", source, ...refspecs]);
    return current || "main";
  }
  await initialise(gitDir, "main");
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: source, ...identity("admin", "admin@users.noreply.github.com") };
  await git(source, ["add", "--all"], { env });
  await git(source, ["commit", "-q", "--allow-empty", "-m", "Initial commit"], { env });
  return "main";
}

/** A fork shares its parent's objects, as in GitHub's repository networks. */
export async function createBareFork(gitDir: string, parentDir: string, branch: string): Promise<void> {
  await initialise(gitDir, branch);
  rmSync(join(gitDir, "objects"), { recursive: true });
  symlinkSync(join(parentDir, "objects"), join(gitDir, "objects"));
  await git(gitDir, ["fetch", "-q", parentDir, "refs/heads/*:refs/heads/*"]);
}
