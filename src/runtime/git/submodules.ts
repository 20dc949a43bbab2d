import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { statIfPresent } from "../folders/file-names.js";
import type { DotGit } from "./dot-git.js";
import { type FolderIndex, type IndexEntry, SUBMODULE_MODE } from "./folder-index.js";
import type { Git } from "./git.js";

export interface Submodule {
  /** In the repository that declares it. */
  path: string;
  url: string;
  commit: string;
}

/** Where a repository's submodules come from. */
export interface SubmoduleSource {
  /** What steps must be able to read for git to work in a submodule. */
  readonly folder?: string;
  /** A private repository that has the commit; undefined for a submodule that stays empty. `head` declares it. */
  open(submodule: Submodule, head: string): Promise<Git | undefined>;
}

/** The URL of each submodule in a `.gitmodules` blob, by its path. Like git, it passes over those with `update = none`. */
export async function readDeclarations(git: Git, blob: string): Promise<Map<string, string>> {
  const { stdout } = await git.attempt(["config", "-z", "--no-includes", "--blob", blob, "--list"]);
  const values = new Map(stdout.split("\0").map((entry) => entry.split("\n", 2) as [string, string]));
  const urls = new Map<string, string>();
  for (const [key, path] of values) {
    const section = /^(submodule\..+)\.path$/.exec(key)?.[1];
    const url = values.get(`${section}.url`);
    if (section && path && url && values.get(`${section}.update`) !== "none") urls.set(path, url);
  }
  return urls;
}

/** A private folder's name for a submodule's path or address. */
export function nameStorage(key: string): string {
  return `submodule-${createHash("sha256").update(key).digest("hex").slice(0, 16)}`;
}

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
