import { join } from "node:path";
import { removeEntry } from "../runtime/folders/entries.js";
import { encodeList } from "../runtime/git/encode-list.js";
import { WHOLE_PATCH } from "../runtime/git/git.js";
import { ProjectRepository } from "../runtime/git/project-repository.js";
import { scratchFolder } from "../runtime/process/scratch-folder.js";
import type { CliContext } from "./context.js";

/** How a person's folder differs from a commit, with its untracked files. Their index and their git's programs are not used. */
export async function readFolderPatch({ root, env }: CliContext, folder: string, base: string): Promise<string> {
  const storage = scratchFolder("change");
  try {
    const git = new ProjectRepository(root, env).borrower(join(storage, "git"));
    const here = { cwd: folder, env: { GIT_WORK_TREE: folder } };
    await git.run(["read-tree", base], here);
    const added = await git.fields(["ls-files", "-z", "--others", "--exclude-standard"], here);
    await git.run(["update-index", "--add", "-z", "--stdin"], { ...here, input: encodeList(added) });
    // Their own git may convert line ends, by a setting that this one lacks.
    const flags = [...WHOLE_PATCH, "--ignore-cr-at-eol", "--ignore-submodules=dirty"];
    return await git.run(["-c", "core.quotePath=false", "diff", ...flags, base], here);
  } finally {
    await removeEntry(storage);
  }
}
