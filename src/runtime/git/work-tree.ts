import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Mount } from "../process/box.js";
import { DotGit } from "./dot-git.js";
import { FolderIndex } from "./folder-index.js";
import type { Git } from "./git.js";
import { SetUpFiles } from "./set-up-files.js";
import { SubmoduleFolders } from "./submodule-folders.js";
import { type EditedTree, TreeEdit } from "./tree-edit.js";
import type { VisibleObjects } from "./visible-objects.js";
import { type Edit, nameSideWork, type Workspace } from "./workspace.js";

export interface WorkTreeOptions {
  git: Git;
  folder: string;
  /** A private folder for indexes and worktrees. */
  storage: string;
  /** `own`: a person's folder, in which nothing is ever undone and `.git` is theirs. */
  kind: "runner" | "own" | "own-worktree";
  /** The ref that follows this tree's commits, so that a worktree outlives the process. */
  ref?: string;
  /** What git inside the folder sees: the branch's name, and other refs. */
  view?: () => { branch: string; refs: Record<string, string> };
  /** Without these, programs can read every object of the repository. */
  objects?: VisibleObjects;
  /** In a person's folder: the files that their repository tracks although it ignores them. */
  forced?: readonly string[];
}

export const WORKTREE_REFS = "refs/worktrees-of-run/";
/** Work that is kept like a worktree which nobody merges. */
export const SET_ASIDE_REFS = `${WORKTREE_REFS}set-aside-`;

/** A folder whose changes Towpath reads and commits through a repository that the folder's programs cannot write. */
export class WorkTree implements Workspace {
  readonly folder: string;
  readonly commits: boolean;
  /** The commit that the folder stood at when it was last settled. */
  head?: string;
  readonly git: Git;
  readonly submodules: SubmoduleFolders;
  /** The folder that `.git` borrows its objects from. */
  private readonly objects: string;
  private readonly index: FolderIndex;
  private readonly dotGit: DotGit;
  private readonly setUpFiles: SetUpFiles;
  /** The commits that the folder's `.git` was given. */
  private given: string[] = [];
  private readonly exclusive = pLimit(1);
  private readonly open = new Set<TreeEdit>();
  private readonly worktrees = new Map<string, Promise<WorkTree>>();

  constructor(private readonly options: WorkTreeOptions) {
    const { git, folder, storage, kind } = options;
    this.git = git;
    this.folder = folder;
    this.commits = kind === "runner";
    this.objects = options.objects?.folder ?? join(git.dir, "objects");
    mkdirSync(folder, { recursive: true });
    this.index = new FolderIndex(git, folder, storage);
    this.dotGit = new DotGit(this.index);
    this.submodules = new SubmoduleFolders(this.index);
    this.setUpFiles = new SetUpFiles(this.index);
  }

  get mounts(): readonly Mount[] {
    const { lfs, submodules } = this.git;
    const content = [lfs?.storage, submodules?.folder].filter((path) => path !== undefined && existsSync(path));
    return [this.objects, ...(content as string[])].map((path) => ({ path, writable: false }));
  }

  /** A tree in a new folder, whose files are never merged or committed. */
  async spare(commit: string): Promise<WorkTree> {
    const storage = mkdtempSync(join(this.options.storage, "spare-"));
    const spare = this.derive({ storage, kind: "runner", ref: undefined });
    await spare.checkOut(commit);
    return spare;
  }

  /** Shows other files than the commit's, as if they were changes that nobody has committed. */
  async overlay(commit: string, tree: string): Promise<void> {
    await this.writeFiles(tree);
    await this.moveTo(commit);
    await this.renewDotGit();
  }

  /** What git does not track here, ignored or not. A whole folder ends in a slash. */
  async untracked(): Promise<string[]> {
    const flags = ["--others", "--directory"];
    return [...(await this.index.list(["ls-files", "-z", ...flags])), ...(await this.submodules.list(flags))];
  }

  /** Makes the files those of a commit. Submodules follow when a program is about to run. */
  async checkOut(commit: string): Promise<void> {
    await this.writeFiles(commit);
    await this.moveTo(commit);
  }

  /** Runs set-up work. The files that it makes stay in the folder, but out of every commit. Its edits are undone. */
  async prepareWith(work: () => Promise<void>): Promise<void> {
    await this.renewDotGit();
    await work();
    await this.setUpFiles.note();
    await this.checkOut(this.head as string);
  }

  /** Whether a step is working in this folder. */
  get busy(): boolean {
    return this.open.size > 0;
  }

  begin(): Promise<Edit> {
    return this.exclusive(async () => {
      const base = await this.snapshot();
      if (!this.busy) await this.renewDotGit();
      const edit = await TreeEdit.begin(this.edited, base);
      this.open.add(edit);
      if (this.open.size > 1) for (const each of this.open) each.isShared = true;
      return edit;
    });
  }

  worktree(name: string): Promise<WorkTree> {
    const opened = this.worktrees.get(name) ?? this.exclusive(() => this.openWorktree(name));
    this.worktrees.set(name, opened);
    return opened;
  }

  async merge(name: string): Promise<boolean> {
    const ref = WORKTREE_REFS + name;
    if (!(await this.git.resolve(ref))) return true;
    const worktree = await this.worktree(name);
    const theirs = await worktree.snapshot();
    const merged = await this.exclusive(async () => {
      const ours = await this.snapshot();
      if ((await this.git.line(["merge-base", ours, theirs])) === theirs) return true;
      const { tree, conflicts } = await this.git.merge(ours, theirs);
      if (conflicts.length > 0) return false;
      const commit = await this.git.commit(tree, [ours, theirs], "Merge the work of a parallel step");
      if (this.commits && !this.busy) await this.checkOut(commit);
      else await this.advance(ours, commit);
      return true;
    });
    await this.git.run(["update-ref", "-d", ref]);
    rmSync(join(this.options.storage, name), { recursive: true, force: true });
    this.worktrees.delete(name);
    return merged;
  }

  private async openWorktree(name: string): Promise<WorkTree> {
    const ref = WORKTREE_REFS + name;
    const storage = join(this.options.storage, name);
    const kind = this.commits ? "runner" : "own-worktree";
    const saved = await this.git.resolve(ref);
    const survives = saved !== undefined && existsSync(join(storage, "index"));
    const worktree = this.derive({ storage, kind, ref });
    if (survives) worktree.head = saved;
    else await worktree.checkOut(saved ?? (await this.snapshot()));
    await worktree.renewDotGit();
    return worktree;
  }

  private async writeFiles(tree: string): Promise<void> {
    await this.submodules.clearOthers(tree);
    await this.index.checkOut(tree);
    this.setUpFiles.restoreModes();
  }

  private derive(own: Pick<WorkTreeOptions, "storage" | "kind" | "ref">): WorkTree {
    return new WorkTree({ ...this.options, ...own, folder: join(own.storage, "files") });
  }

  /** A commit of the present files. On a runner every step ends in one, so it is there already. */
  private async snapshot(): Promise<string> {
    if (!this.commits) {
      this.head ??= this.options.ref && (await this.git.resolve(this.options.ref));
      const { tree } = await this.index.scan({ forced: this.options.forced });
      this.index.adopt();
      await this.moveTo(await this.git.commit(tree, this.head ? [this.head] : [], "Files as they stood"));
    }
    return this.head as string;
  }

  private async moveTo(commit: string): Promise<void> {
    this.head = commit;
    if (this.options.ref) await this.git.run(["update-ref", this.options.ref, commit]);
  }

  /** Moves to a commit around the edits of a person, or of steps that are still working. */
  private async advance(from: string, to: string): Promise<void> {
    if (this.commits) {
      await this.index.scan({ skips: (path, isTracked) => !isTracked && this.setUpFiles.includes(path) });
      this.index.adopt();
    }
    await this.index.advance(from, to);
    await this.moveTo(to);
  }

  private get edited(): EditedTree {
    const { index, dotGit, setUpFiles, submodules, commits, open, exclusive } = this;
    return {
      index,
      dotGit,
      setUpFiles,
      submodules,
      commits,
      open,
      exclusive,
      forced: this.options.forced,
      objects: this.objects,
      given: this.given,
      head: () => this.head as string,
      moveTo: (commit) => this.moveTo(commit),
      setAside: async (commit) => {
        await this.git.run(["update-ref", WORKTREE_REFS + nameSideWork(commit), commit]);
      },
    };
  }

  private async renewDotGit(): Promise<void> {
    if (this.options.kind === "own") return;
    const view = this.options.view?.() ?? { branch: "work", refs: {} };
    const refs = { ...view.refs, [`refs/heads/${view.branch}`]: this.head as string };
    this.given = Object.values(refs);
    const { objects } = this.options;
    await objects?.admit(this.head as string, Object.values(view.refs));
    const head = `ref: refs/heads/${view.branch}`;
    const exclude = this.setUpFiles.patterns;
    await this.dotGit.renew({ head, refs, objects: this.objects, exclude, config: objects?.config });
    await this.submodules.fill(this.head as string);
  }
}
