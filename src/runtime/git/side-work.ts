import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describeChanges } from "./changes.js";
import type { DotGit, Tip } from "./dot-git.js";
import { FolderIndex, SUBMODULE_MODE } from "./folder-index.js";
import { BARE_CONFIG, EMPTY_TREE, type FileChange, type Git, layOutRepository } from "./git.js";
import { nameObject } from "./large-files.js";
import { listConflictPaths } from "./merge.js";
import type { SideWork } from "./workspace.js";

export interface SideWorkSearch {
  index: FolderIndex;
  dotGit: DotGit;
  /** The objects that the step's git could read. */
  objects: string;
  /** The commits that its git was given. */
  given: readonly string[];
  /** The commit that the step began at, and the folder as it is now. */
  base: string;
  tree: string;
}

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38}|pack\/pack-\w+\.(pack|idx))$/;

/** The work that a step has put in its git and not in its folder: on a branch, in a stash or in a worktree of its own. */
export async function findSideWork(search: SideWorkSearch): Promise<SideWork[]> {
  const { index, dotGit, given } = search;
  const { git } = index;
  const tips = dotGit.listTips().filter(({ commit }) => !given.includes(commit));
  const worktrees = dotGit.listWorktrees().filter(({ path, head }) => path && head);
  if (tips.length === 0 && worktrees.length === 0) return [];
  const scratch = mkdtempSync(join(index.storage, "side-work-"));
  try {
    const made = await importCommits(search, tips, join(scratch, "git"));
    const places: Tip[] = [];
    for (const [number, { path, head }] of worktrees.entries()) {
      const own = new FolderIndex(git, join(index.folder, path as string), join(scratch, String(number)));
      await own.load(head as string);
      const commit = await git.commit((await own.scan()).tree, [head as string], "A worktree's files");
      places.push({ commit, place: `the worktree ${path}` });
    }
    places.push(...tips.filter(({ commit }) => made.has(commit)));
    const current = dotGit.readHead();
    const found: SideWork[] = [];
    for (const tip of await dropSuperseded(git, places, current && made.has(current) ? current : undefined)) {
      const own = new FolderIndex(git, index.folder, join(scratch, tip.commit));
      const files = await dropConversions(own, await listMissingFiles(search, tip));
      if (files.length === 0) continue;
      await own.load(await git.patch(tip.commit, files));
      const changes = await describeChanges(files, [index, own]);
      for (const pointer of changes.flatMap((change) => change.pointer ?? [])) {
        const name = `lfs/${nameObject(pointer)}`;
        if (dotGit.isFile(name)) await git.lfs?.import(pointer, join(dotGit.dir, name));
      }
      found.push({ place: tip.place, dropped: tip.dropped ?? false, changes });
    }
    return found;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Copies the step's own commits to the private repository, which works out each object's id again. Returns theirs. */
async function importCommits(
  { index, dotGit, objects, given }: SideWorkSearch,
  tips: readonly Tip[],
  dir: string,
): Promise<Set<string>> {
  layOutRepository(dir, { config: BARE_CONFIG, "objects/info/alternates": `${objects}\n` });
  for (const name of dotGit.listFiles("objects").filter((each) => OBJECT_FILE.test(each))) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    copyFileSync(join(dotGit.dir, name), join(dir, name));
  }
  const copy = index.git.at(dir);
  const input = `${[...tips.map(({ commit }) => commit), ...given.map((commit) => `^${commit}`)].join("\n")}\n`;
  const made = (await copy.line(["rev-list", "--ignore-missing", "--stdin"], { input })).split("\n").filter(Boolean);
  if (made.length === 0) return new Set();
  const wanted = `${[...made, ...given.map((commit) => `^${commit}`)].join("\n")}\n`;
  const flags = ["--quiet", "--revs", "--local", "--window=0", "--missing=allow-any"];
  const name = await copy.line(["pack-objects", ...flags, join(dir, "made")], { input: wanted });
  await index.git.run(["unpack-objects", "-q"], { input: readFileSync(join(dir, `made-${name}.pack`)) });
  return new Set(made);
}

/** Leaves out the commits that the folder's own goes on from, and the dropped ones that a later commit builds on. */
async function dropSuperseded(git: Git, tips: readonly Tip[], current: string | undefined): Promise<Tip[]> {
  const distinct = tips.filter((tip, at) => tips.findIndex(({ commit }) => commit === tip.commit) === at);
  if (distinct.length === 0) return [];
  const last = await git.line(["merge-base", "--independent", ...distinct.map(({ commit }) => commit)]);
  const left: Tip[] = [];
  for (const tip of distinct.filter(({ commit, dropped }) => !dropped || last.includes(commit))) {
    if (!current || !(await git.isAncestor(tip.commit, current))) left.push(tip);
  }
  return left;
}

/** What a tip changes that the folder does not have. */
async function listMissingFiles({ index: { git }, base, tree }: SideWorkSearch, tip: Tip): Promise<FileChange[]> {
  const fork = (await git.attempt(["merge-base", base, tip.commit])).stdout.trim() || base;
  // `git stash -u` puts the new files in a third parent.
  const untracked = await git.resolve(`${tip.commit}^3`);
  const newFiles = untracked ? [...(await git.files(untracked))].map(([path, after]) => ({ path, after })) : [];
  const theirs = await git.patch(tip.commit, newFiles);
  const [own, edited] = await Promise.all([git.diff(fork, theirs), git.diff(base, tree)]);
  const inFolder = new Set(edited.map(({ path }) => path));
  const merged = await git.merge(tree, theirs, fork);
  const differing = new Set([
    ...(await git.diff(tree, merged.tree)).map(({ path }) => path),
    ...listConflictPaths(merged.conflicts),
  ]);
  // A file that the step changed again after dropping a commit has its last word in the folder.
  const isMissing = (path: string): boolean => differing.has(path) && !(tip.dropped && inFolder.has(path));
  return own.filter(({ path, after }) => after?.mode !== SUBMODULE_MODE && isMissing(path));
}

/** `git commit -a` also takes files that git merely converts, such as line endings. Those are in the folder already. */
async function dropConversions(index: FolderIndex, files: readonly FileChange[]): Promise<FileChange[]> {
  if (files.length === 0) return [];
  await index.load(await index.git.patch(EMPTY_TREE, files));
  await index.list(["update-index", "-q", "--refresh"]);
  const differing = new Set(await index.list(["diff-files", "-z", "--name-only"]));
  return files.filter(({ path, after }) => !after || differing.has(path));
}
