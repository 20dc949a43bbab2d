import { randomUUID } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { WorkTree } from "../../runtime/git/work-tree.js";
import type { Workspace } from "../../runtime/git/workspace.js";

/** A person's folder has no commit of its present files, but a worktree of it starts from one. */
export async function presentFiles(workspace: Workspace): Promise<{ git: WorkTree["git"]; commit: string }> {
  const name = `snapshot-${randomUUID()}`;
  const { git, head } = (await workspace.worktree(name)) as WorkTree;
  await workspace.merge(name);
  return { git, commit: head as string };
}

/** The files that differ from a commit's, without those that were last written by `testedAt`, such as the tests' own output. */
export async function untestedFiles(workspace: Workspace, since: string, testedAt: string): Promise<string[]> {
  const { git, commit } = await presentFiles(workspace);
  const changedAt = (path: string): number => Math.floor(lstatSync(join(workspace.folder, path)).ctimeMs);
  const changes = await git.diff(since, commit);
  return changes.filter(({ path, after }) => !after || changedAt(path) > Date.parse(testedAt)).map(({ path }) => path);
}
