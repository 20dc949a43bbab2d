import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { encodeList } from "./encode-list.js";
import type { Git, GitOptions } from "./git.js";
import type { Repository } from "./repository.js";

/** One thing that two sides did differently. It needs one resolution, however many paths it has. */
export interface Conflict {
  /** The path that it is known by. */
  path: string;
  /** Every file or folder that is part of it, such as both names of a renamed file. */
  paths: string[];
  /** In git's words, as in `binary` or `modify/delete`. */
  kind: string;
  /** What git said of it. */
  notes: string[];
}

export interface Merged {
  /** It has marks in text files that conflict. Any other conflict leaves no trace in it. */
  tree: string;
  conflicts: Conflict[];
}

export function isPartOf(conflicts: readonly Conflict[], file: string): boolean {
  return conflicts.some(({ paths }) => paths.some((path) => file === path || file.startsWith(`${path}/`)));
}

/** Git puts a file that is in another's way under its own name, followed by its side's commit. */
export function isSpareName(path: string): boolean {
  return /~[0-9a-f]{40}(_\d+)?$/.test(path);
}

export function listConflictPaths(conflicts: readonly Conflict[]): string[] {
  return conflicts.map(({ path }) => path);
}

/** The tree with these conflicts settled as one side has them. */
export async function takeSide(
  git: Pick<Repository, "changedPaths" | "restore">,
  tree: string,
  side: string,
  conflicts: readonly Conflict[],
): Promise<string> {
  if (conflicts.length === 0) return tree;
  const files = (await git.changedPaths(tree, side)).filter((file) => isPartOf(conflicts, file));
  return git.restore(tree, side, files);
}

/** Merges two commits, from their own merge base unless one is given. */
export async function mergeCommits(git: Git, ours: string, theirs: string, base?: string): Promise<Merged> {
  // `--merge-base` needs git 2.40; two throwaway children of the base have the same effect.
  const sides = base
    ? await Promise.all([ours, theirs].map((side) => git.commit(side, [base], "side")))
    : [ours, theirs];
  const args = ["merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "-z", ...sides];
  const output = await withAttributes(git, ours, (options) => git.fields(args, { ...options, allow: 1 }));
  const [tree, ...fields] = output;
  const conflicts = readConflicts(fields);
  // A clean merge prints nothing but its tree.
  if (!tree || (fields.length > 0 && conflicts.length === 0)) throw new Error(`git merge-tree failed: ${output}`);
  return { tree, conflicts };
}

/** Git reads `merge=binary` from a work tree only, so it is given one that holds the commit's attributes. */
async function withAttributes<T>(git: Git, commit: string, run: (options: GitOptions) => Promise<T>): Promise<T> {
  const scratch = mkdtempSync(join(git.dir, "merge-"));
  const cwd = join(scratch, "files");
  const options = { cwd, env: { GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(scratch, "index") } };
  try {
    mkdirSync(cwd);
    const entries = await git.fields(["ls-tree", "-r", "-z", commit]);
    const attributes = entries.filter((entry) => /[\t/]\.gitattributes$/.test(entry));
    if (attributes.length > 0) {
      await git.run(["update-index", "-z", "--index-info"], { ...options, input: encodeList(attributes) });
      await git.run(["checkout-index", "--all"], options);
    }
    return await run(options);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/**
 * Reads git's messages, since its list of files leaves out conflicts between folders.
 * https://git-scm.com/docs/git-merge-tree#_mistakes_to_avoid
 */
function readConflicts(fields: readonly string[]): Conflict[] {
  let conflicts: Conflict[] = [];
  let index = fields.indexOf("") + 1;
  while (/^\d+$/.test(fields[index] ?? "")) {
    const end = index + 1 + Number(fields[index]);
    const named = fields.slice(index + 1, end);
    const [type = "", note = ""] = fields.slice(end);
    index = end + 2;
    const kind = /^CONFLICT ?\((.+)\)$/.exec(type)?.[1];
    if (kind === undefined) continue;
    const related = conflicts.filter(({ paths }) => paths.some((path) => named.includes(path)));
    const paths = [...new Set([...related.flatMap((conflict) => conflict.paths), ...named])];
    const notes = [...related.flatMap((conflict) => conflict.notes), note.trim()];
    const path = paths.find((name) => !isSpareName(name)) ?? (paths[0] as string);
    conflicts = conflicts.filter((conflict) => !related.includes(conflict));
    conflicts.push({ path, paths, kind: related[0]?.kind ?? kind, notes });
  }
  return conflicts;
}
