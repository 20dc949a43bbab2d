import { readFileSync } from "node:fs";
import { join } from "node:path";
import { statIfPresent } from "../folders/file-names.js";
import type { DotGit } from "./dot-git.js";
import { type FolderIndex, type IndexEntry, SUBMODULE_MODE } from "./folder-index.js";

/** The paths that the folder's `.gitmodules` names. */
export async function listDeclaredSubmodules({ git, folder }: FolderIndex): Promise<string[]> {
  const file = join(folder, ".gitmodules");
  if (!statIfPresent(file)?.isFile()) return [];
  const args = ["config", "-z", "--no-includes", "--file", "-", "--get-regexp", "^submodule\\..*\\.path$"];
  const { stdout } = await git.attempt(args, { input: readFileSync(file) });
  return stdout.split("\0").flatMap((entry) => entry.split("\n")[1] ?? []);
}

/** The submodules that the step's git has at another commit than Towpath's, with that commit. */
export async function findMovedPointers(
  dotGit: DotGit,
  submodules: readonly string[],
  tracked: ReadonlyMap<string, IndexEntry>,
): Promise<Map<string, string>> {
  if (submodules.length === 0) return new Map();
  const staged = await dotGit.readIndex();
  return new Map(
    submodules.flatMap((path) => {
      const entry = staged.get(path);
      return entry?.mode === SUBMODULE_MODE && entry.blob !== tracked.get(path)?.blob ? [[path, entry.blob]] : [];
    }),
  );
}
