import { appendFileSync, copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Mount } from "../process/box.js";
import { type FileChange, type Git, type GitOptions, layOutRepository, SCRATCH_CONFIG } from "./git.js";
import { VisibleObjects } from "./visible-objects.js";
import type { Change, Edit, Workspace } from "./workspace.js";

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
  /** Shared by a tree and those made from it. */
  objects?: VisibleObjects;
}

interface Seen {
  tree: string;
  files: FileChange[];
}

interface OpenEdit {
  shared: boolean;
  /** The folder at the step's last look. Only this is ever committed, so nothing gets in unchecked. */
  seen?: Seen;
}

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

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
  private readonly objects: VisibleObjects;
  private readonly here: GitOptions & { env: { GIT_INDEX_FILE: string; GIT_WORK_TREE: string } };
  private readonly exclusive = pLimit(1);
  private readonly open = new Set<OpenEdit>();
  private readonly worktrees = new Map<string, Promise<WorkTree>>();

  constructor(private readonly options: WorkTreeOptions) {
    const { git, folder, storage, kind } = options;
    this.git = git;
    this.folder = folder;
    this.commits = kind === "runner";
    this.objects = options.objects ?? new VisibleObjects(git, join(storage, "visible-objects"));
    this.here = { cwd: folder, env: { GIT_INDEX_FILE: join(storage, "index"), GIT_WORK_TREE: folder } };
    mkdirSync(storage, { recursive: true });
    mkdirSync(folder, { recursive: true });
  }

  get mounts(): readonly Mount[] {
    return [{ path: this.objects.folder, writable: false }];
  }

  confine(): void {
    this.objects.confine();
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
    await this.git.run(["read-tree", "--reset", "-u", tree], this.here);
    await this.moveTo(commit);
    await this.renewDotGit();
  }

  /** What git does not track here, ignored or not. A whole folder ends in a slash. */
  untracked(): Promise<string[]> {
    return this.git.fields(["ls-files", "-z", "--others", "--directory"], this.here);
  }

  /** Makes the files those of a commit. */
  async checkOut(commit: string): Promise<void> {
    await this.git.run(["read-tree", "--reset", "-u", commit], this.here);
    await this.moveTo(commit);
  }

  /** Runs set-up work. What it leaves behind stays in the folder, but out of every commit. */
  async prepareWith(work: () => Promise<void>): Promise<void> {
    await this.renewDotGit();
    await work();
    const left = await this.git.fields(
      ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"],
      this.here,
    );
    const patterns = left.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`);
    appendFileSync(join(this.git.dir, "info/exclude"), patterns.join(""));
    await this.checkOut(this.head as string);
  }

  async noteIgnored(): Promise<(() => Promise<string[]>) | undefined> {
    if (!this.commits) return undefined;
    const list = (): Promise<string[]> =>
      this.git.fields(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], this.here);
    const before = new Set(await list());
    return async () => {
      const isNew = (path: string): boolean => !before.has(path) && !path.startsWith(".specify/");
      // A folder with nothing but ignored files in it is listed as a whole, though some of them may have been there.
      const added = (await list()).filter(
        (path) => isNew(path) && !(path.endsWith("/") && [...before].some((old) => old.startsWith(path))),
      );
      for (const path of added) rmSync(join(this.folder, path), { recursive: true, force: true });
      return added;
    };
  }

  /** Whether a step is working in this folder. */
  get busy(): boolean {
    return this.open.size > 0;
  }

  begin(): Promise<Edit> {
    return this.exclusive(async () => {
      const base = await this.snapshot();
      if (!this.busy) await this.renewDotGit();
      const self: OpenEdit = { shared: this.busy };
      for (const other of this.open) other.shared = true;
      this.open.add(self);
      return {
        shared: () => self.shared,
        changes: () => this.exclusive(async () => this.describe((await this.look(self, base)).files)),
        read: ({ path }) => this.git.run(["cat-file", "blob", `${self.seen?.tree}:${path}`]),
        holding: (texts, changes) => this.holding(texts, changes, self.seen?.files ?? []),
        end: (message, keep) => this.exclusive(() => this.end(self, message, keep)),
      };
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
      await this.git.run(["update-index", "-q", "--refresh"], this.here);
      await this.git.run(["read-tree", "-m", "-u", ours, commit], this.here);
      await this.moveTo(commit);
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

  private derive(own: Pick<WorkTreeOptions, "storage" | "kind" | "ref">): WorkTree {
    return new WorkTree({ ...this.options, ...own, folder: join(own.storage, "files"), objects: this.objects });
  }

  /** A commit of the present files. On a runner every step ends in one, so it is there already. */
  private async snapshot(): Promise<string> {
    if (!this.commits) {
      this.head ??= this.options.ref && (await this.git.resolve(this.options.ref));
      const tree = await this.scan();
      await this.moveTo(await this.git.commit(tree, this.head ? [this.head] : [], "Files as they stood"));
    }
    return this.head as string;
  }

  private async moveTo(commit: string): Promise<void> {
    this.head = commit;
    if (this.options.ref) await this.git.run(["update-ref", this.options.ref, commit]);
  }

  /**
   * Brings the index up to the folder and returns its tree. `git add` is avoided on purpose: it would run git inside
   * a nested repository, with whatever configuration a step had put there.
   */
  private async scan(): Promise<string> {
    const [tracked, others] = await Promise.all([
      this.git.fields(["diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=all"], this.here),
      this.git.fields(["ls-files", "-z", "--others", "--exclude-standard"], this.here),
    ]);
    const nested = others.filter((path) => path.endsWith("/") && existsSync(join(this.folder, path, ".git")));
    if (this.commits && nested.length > 0) {
      // Project generators run `git init`. Their files belong in the commit; their repository does not.
      for (const path of nested) rmSync(join(this.folder, path, ".git"), { recursive: true, force: true });
      return this.scan();
    }
    const withStatus = (wanted: (status?: string) => boolean): string[] =>
      tracked.filter((_, index) => index % 2 === 1 && wanted(tracked[index - 1]));
    const update = async (flags: string[], paths: string[]): Promise<void> => {
      const input = paths.map((path) => `${path}\0`).join("");
      if (input) await this.git.run(["update-index", ...flags, "-z", "--stdin"], { ...this.here, input });
    };
    await update(
      ["--force-remove"],
      withStatus((status) => status === "D"),
    );
    const written = [...withStatus((status) => status !== "D"), ...others.filter((path) => !path.endsWith("/"))];
    await update(["--add", "--remove", "--replace"], written);
    return this.git.line(["write-tree"], this.here);
  }

  private async look(edit: OpenEdit, base: string): Promise<Seen> {
    const tree = await this.scan();
    // Steps beside this one may have moved the head since it began.
    const origins = new Set(this.commits ? [base, this.head as string] : [base]);
    const diffs = await Promise.all([...origins].map((origin) => this.git.diff(origin, tree)));
    edit.seen = { tree, files: [...new Map(diffs.flat().map((file) => [file.path, file])).values()] };
    return edit.seen;
  }

  private async end(edit: OpenEdit, message: string, keep: readonly Change[]): Promise<string | undefined> {
    this.open.delete(edit);
    if (!this.commits) return undefined;
    const head = this.head as string;
    const paths = new Set(keep.map(({ path }) => path));
    const kept = edit.seen?.files.filter(({ path }) => paths.has(path)) ?? [];
    const whole = !edit.shared && kept.length === edit.seen?.files.length ? edit.seen.tree : undefined;
    if (kept.length > 0) {
      const tree = whole ?? (await this.git.patch(head, kept));
      const same = edit.shared && tree === (await this.git.resolve(`${head}^{tree}`));
      if (!same) await this.moveTo(await this.git.commit(tree, [head], message));
    }
    if (whole === undefined && !this.busy) {
      await this.scan();
      await this.checkOut(this.head as string);
    }
    return this.head;
  }

  private async describe(files: readonly FileChange[]): Promise<Change[]> {
    const blobs = files.flatMap(({ after }) => (after ? [after.blob] : []));
    const input = `${blobs.join("\n")}\n`;
    const lines = blobs.length > 0 ? await this.git.line(["cat-file", "--batch-check=%(objectsize)"], { input }) : "";
    const sizes = new Map(lines.split("\n").map((size, index) => [blobs[index], Number(size)]));
    return files.map(({ path, after }) => ({
      path,
      kind: after ? "written" : "deleted",
      size: (after && sizes.get(after.blob)) || 0,
    }));
  }

  private async holding(texts: readonly string[], changes: readonly Change[], files: FileChange[]): Promise<string[]> {
    const input = texts.flatMap((text) => text.split("\n").filter((line) => line.length >= 8)).join("\n");
    if (input === "" || changes.length === 0) return [];
    // `git grep` skips symbolic links, whose targets are text too.
    const asFiles = files.map((file) =>
      file.after?.mode === "120000" ? { ...file, after: { ...file.after, mode: "100644" } } : file,
    );
    const tree = await this.git.patch(EMPTY_TREE, asFiles);
    const { stdout } = await this.git.attempt(["grep", "-l", "-z", "-F", "-f", "-", tree], { input });
    return stdout
      .split("\0")
      .filter(Boolean)
      .map((name) => name.slice(tree.length + 1));
  }

  /** Gives the folder a `.git` of its own, in place of whatever the last step left there. Towpath never reads it. */
  private async renewDotGit(): Promise<void> {
    if (this.options.kind === "own") return;
    const dir = join(this.folder, ".git");
    const { branch, refs } = this.options.view?.() ?? { branch: "work", refs: {} };
    const all = Object.entries({ ...refs, [`refs/heads/${branch}`]: this.head as string });
    await this.objects.admit(all.map(([, commit]) => commit));
    rmSync(dir, { recursive: true, force: true });
    layOutRepository(dir, {
      HEAD: `ref: refs/heads/${branch}\n`,
      config: SCRATCH_CONFIG,
      "packed-refs": all.map(([ref, commit]) => `${commit} ${ref}\n`).join(""),
      "objects/info/alternates": `${this.objects.folder}\n`,
    });
    copyFileSync(join(this.git.dir, "info/exclude"), join(dir, "info/exclude"));
    copyFileSync(this.here.env.GIT_INDEX_FILE, join(dir, "index"));
  }
}
