import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "./git.js";
import type { WorkTree } from "./work-tree.js";
import type { Workspace } from "./workspace.js";

export interface LocalWorkspaceOptions {
  folder: string;
  storage: string;
  env: Env;
}

/** Nothing here is committed for the person. So files are compared and copied byte for byte, whatever their attributes. */
const NO_CONVERSIONS = "* -text -eol -crlf -ident !working-tree-encoding -filter\n";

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
  const { ProjectRepository } = await import("./project-repository.js");
  const { WorkTree } = await import("./work-tree.js");
  const { FolderIndex } = await import("./folder-index.js");
  const project = new ProjectRepository(folder, env);
  const git = project.borrower(join(storage, "git"), NO_CONVERSIONS);
  writeFileSync(join(storage, ".gitignore"), "*\n");
  await new FolderIndex(git, folder, storage).addSubmodules(project.listSubmodules());
  return new WorkTree({ git, folder, storage, kind: "own", ref: "refs/heads/work", forced: project.listForcedFiles() });
}
