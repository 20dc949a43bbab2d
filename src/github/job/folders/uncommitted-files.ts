import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { childOf, listFolder, stampOf, statEntry, statTree } from "../../../runtime/folders/entries.js";
import { encodeNames, statWithoutLinks } from "../../../runtime/folders/file-names.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";

/** The outermost entries of a folder that no commit holds, each with a value that any change below it alters. */
export type UncommittedFiles = Map<string, string>;

export async function listUncommittedFiles(tree: WorkTree): Promise<UncommittedFiles> {
  const found: UncommittedFiles = new Map();
  const names = (await Promise.all([tree.untracked(), listInSubmodules(tree)])).flat();
  // The run folder is how steps are meant to hand files to each other.
  for (const name of names.filter((path) => !path.startsWith(".specify/"))) {
    const path = name.replace(/\/$/, "");
    const hash = createHash("sha1");
    for (const [inner, stats] of await statTree(childOf(tree.folder, path)))
      hash.update(`${inner}\0${stampOf(stats)}\0`);
    found.set(path, hash.digest("hex"));
  }
  return found;
}

/** Git lists nothing under the path of a submodule that has been left empty. */
async function listInSubmodules({ git, head, folder, submodules }: WorkTree): Promise<string[]> {
  const files = [...(await git.files(head as string))];
  const empty = files.filter(([path, { mode }]) => mode === "160000" && !submodules.has(path));
  return empty.flatMap(([path]) => {
    const stats = statWithoutLinks(folder, path)?.isDirectory() && statEntry(childOf(folder, path));
    return stats ? listFolder(childOf(folder, path), stats).map((name) => childOf(path, name)) : [];
  });
}

/** A hash of what each path holds. It is empty where there is no plain file. */
export function hashContents(folder: string, paths: readonly string[]): Map<string, string> {
  const hash = (path: string): string =>
    createHash("sha1")
      .update(readFileSync(encodeNames(childOf(folder, path))))
      .digest("hex");
  return new Map(paths.map((path) => [path, statWithoutLinks(folder, path)?.isFile() ? hash(path) : ""]));
}

/** The entries of `files` that `others` lacks, or has in another state. */
export function listDiffering(files: UncommittedFiles, others: UncommittedFiles): string[] {
  return [...files].filter(([path, state]) => others.get(path) !== state).map(([path]) => path);
}
