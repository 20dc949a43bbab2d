import { createHash } from "node:crypto";
import { childOf, stampOf, statTree } from "../../../runtime/folders/entries.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";

/** The outermost entries of a folder that no commit holds, each with a value that any change below it alters. */
export type UncommittedFiles = Map<string, string>;

export async function listUncommittedFiles(tree: WorkTree): Promise<UncommittedFiles> {
  const found: UncommittedFiles = new Map();
  // The run folder is how steps are meant to hand files to each other.
  for (const name of (await tree.untracked()).filter((path) => !path.startsWith(".specify/"))) {
    const path = name.replace(/\/$/, "");
    const hash = createHash("sha1");
    for (const [inner, stats] of await statTree(childOf(tree.folder, path)))
      hash.update(`${inner}\0${stampOf(stats)}\0`);
    found.set(path, hash.digest("hex"));
  }
  return found;
}

/** The entries of `files` that `others` lacks, or has in another state. */
export function listDiffering(files: UncommittedFiles, others: UncommittedFiles): string[] {
  return [...files].filter(([path, state]) => others.get(path) !== state).map(([path]) => path);
}
