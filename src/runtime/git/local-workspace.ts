import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Env } from "./git.js";
import type { WorkTree } from "./work-tree.js";
import type { Workspace } from "./workspace.js";

export interface LocalWorkspaceOptions {
  folder: string;
  storage: string;
  env: Env;
}

/** A person's own folder. Git is not touched until a step declares rules about files, or asks for a worktree. */
export function localWorkspace(options: LocalWorkspaceOptions): Workspace {
  let opened: Promise<WorkTree> | undefined;
  const tree = (): Promise<WorkTree> => {
    opened ??= openOwnFolder(options);
    return opened;
  };
  return {
    folder: options.folder,
    mounts: [],
    commits: false,
    begin: async () => (await tree()).begin(),
    worktree: async (name) => (await tree()).worktree(name),
    merge: async (name) => (await tree()).merge(name),
  };
}

export async function openOwnFolder({ folder, storage, env }: LocalWorkspaceOptions): Promise<WorkTree> {
  const { BARE_CONFIG, Git, layOutRepository, RUN_FILES } = await import("./git.js");
  const { WorkTree } = await import("./work-tree.js");
  const dir = join(storage, "git");
  if (!existsSync(join(dir, "HEAD"))) {
    layOutRepository(dir, {
      config: BARE_CONFIG,
      "info/exclude": RUN_FILES,
      "objects/info/alternates": projectObjects(folder, env),
      "../.gitignore": "*\n",
    });
  }
  return new WorkTree({ git: new Git(dir, env), folder, storage, kind: "own", ref: "refs/heads/work" });
}

/** Borrowing the project's objects means that unchanged files are not copied. A plain folder has none. */
function projectObjects(folder: string, env: Env): string {
  try {
    const args = ["rev-parse", "--git-path", "objects"];
    return resolve(folder, execFileSync("git", args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" }));
  } catch {
    return "";
  }
}
