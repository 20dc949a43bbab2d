import { rmSync } from "node:fs";
import type { LimitFunction } from "p-limit";
import type { Withheld } from "../../engine/events.js";
import { listParents, locate, statIfPresent, statWithoutLinks } from "../folders/file-names.js";
import { describeChanges, findHolding } from "./changes.js";
import type { DotGit } from "./dot-git.js";
import type { FolderIndex, Scan } from "./folder-index.js";
import type { FileChange, Git } from "./git.js";
import { findLeftOut } from "./left-out.js";
import type { SetUpFiles } from "./set-up-files.js";
import { findSideWork } from "./side-work.js";
import { findStagedFiles } from "./staged-files.js";
import type { SubmoduleFolders } from "./submodule-folders.js";
import { listDeclaredSubmodules } from "./submodules.js";
import type { Change, Edit, SideWork } from "./workspace.js";
import { listWrittenFiles, readFileClock, type WrittenFile } from "./written-files.js";

/** What an edit needs of its work tree. */
export interface EditedTree {
  index: FolderIndex;
  dotGit: DotGit;
  setUpFiles: SetUpFiles;
  submodules: SubmoduleFolders;
  commits: boolean;
  open: Set<TreeEdit>;
  exclusive: LimitFunction;
  forced?: readonly string[];
  /** The objects and commits that the folder's `.git` was given. */
  objects: string;
  given: readonly string[];
  head(): string;
  moveTo(commit: string): Promise<void>;
  setAside(commit: string): Promise<void>;
}

interface Seen {
  scan: Scan;
  files: FileChange[];
  /** Without those in the folders that were ignored when the step began. */
  written: WrittenFile[];
  stagedPackages: string[];
}

/** One step's time in a work tree. */
export class TreeEdit implements Edit {
  isShared = false;
  committed?: string;
  private readonly git: Git;
  /** The folder at the step's last look. Only this is ever committed, so nothing gets in unchecked. */
  private seen?: Seen;
  private readonly flattened = new Set<string>();

  private constructor(
    private readonly tree: EditedTree,
    private readonly base: string,
    private readonly ignoredBefore: ReadonlySet<string>,
    private readonly beganAt: number,
  ) {
    this.git = tree.index.git;
  }

  static async begin(tree: EditedTree, base: string): Promise<TreeEdit> {
    if (!tree.commits) return new TreeEdit(tree, base, new Set(), 0);
    return new TreeEdit(tree, base, new Set(await listIgnored(tree.index)), readFileClock(tree.index.storage));
  }

  shared(): boolean {
    return this.isShared;
  }

  changes(): Promise<Change[]> {
    const { index, dotGit, commits, exclusive } = this.tree;
    const { ignoredBefore, beganAt } = this;
    return exclusive(async () => {
      const written = commits ? listWrittenFiles(index.folder, [""], beganAt, ignoredBefore) : [];
      const staged = commits ? await findStagedFiles({ index, dotGit, ignoredBefore, beganAt }) : undefined;
      const scan = await this.scan(staged?.wanted);
      // Steps beside this one may have moved the head since it began.
      const origins = new Set(commits ? [this.base, this.tree.head()] : [this.base]);
      const diffs = await Promise.all([...origins].map((origin) => this.git.diff(origin, scan.tree)));
      const files = [...new Map(diffs.flat().map((file) => [file.path, file])).values()];
      const changes = await describeChanges(files, [index]);
      this.seen = { scan, files, written, stagedPackages: staged?.installed ?? [] };
      return changes;
    });
  }

  leftOut({ inIgnoredFolders }: { inIgnoredFolders: boolean }): Promise<Withheld[]> {
    const { seen, tree } = this;
    return tree.exclusive(async () => {
      if (!seen) return [];
      const folders = inIgnoredFolders
        ? listOutermost(this.ignoredBefore).filter((path) => this.isPlainFolder(path))
        : [];
      const written = [...seen.written, ...listWrittenFiles(tree.index.folder, folders, this.beganAt)];
      const found = await findLeftOut({ ...tree, ...seen, changes: seen.files, written });
      return [...found, ...[...this.flattened].map((path): Withheld => ({ path, reason: "nested-repository" }))];
    });
  }

  sideWork(): Promise<SideWork[]> {
    const { seen, tree, base } = this;
    // Steps in one folder share its `.git`, so the last of them speaks for it.
    return tree.exclusive(() =>
      seen && tree.open.size === 1 ? findSideWork({ ...tree, base, tree: seen.scan.tree }) : [],
    );
  }

  async setAside(message: string, changes: readonly Change[]): Promise<string> {
    const commit = await this.git.commit(await this.git.patch(this.base, changes), [this.base], message);
    await this.tree.setAside(commit);
    return commit;
  }

  read({ after }: Change): Promise<string> {
    return this.git.run(["cat-file", "blob", String(after?.blob)]);
  }

  holding(texts: readonly string[], changes: readonly Change[]): Promise<string[]> {
    return findHolding(this.git, texts, changes);
  }

  async storeLarge(changes: readonly Change[]): Promise<Withheld[]> {
    const failed = await this.git.lfs?.store(changes.flatMap(({ pointer }) => pointer ?? []));
    return changes.flatMap(({ path, pointer }): Withheld[] => {
      const text = pointer && failed?.get(pointer.oid);
      return text ? [{ path, reason: "lfs", text }] : [];
    });
  }

  end(message: string, keep: readonly Change[]): Promise<string | undefined> {
    const { tree, seen, git } = this;
    return tree.exclusive(async () => {
      tree.open.delete(this);
      if (!tree.commits) return undefined;
      const head = tree.head();
      const isWhole = !this.isShared && keep.length === seen?.files.length;
      if (keep.length > 0) {
        const files = isWhole ? seen.scan.tree : await git.patch(head, keep);
        const isSame = this.isShared && files === (await git.resolve(`${head}^{tree}`));
        if (!isSame) await tree.moveTo(await git.commit(files, [head], message));
        this.committed = tree.head();
      }
      if (tree.open.size === 0) await this.settle(isWhole ? seen.scan : undefined, keep);
      return tree.head();
    });
  }

  async dropIgnored(): Promise<void> {
    const before = this.ignoredBefore;
    const isNew = (path: string): boolean =>
      ![path, ...listParents(path)].some((each) => before.has(each)) && !path.startsWith(".specify/");
    // A folder with nothing but ignored files in it is listed as a whole, though some of them may have been there.
    const holdsOld = (path: string): boolean => path.endsWith("/") && [...before].some((old) => old.startsWith(path));
    if (!this.tree.commits || this.isShared) return;
    for (const path of await listIgnored(this.tree.index)) {
      if (isNew(path) && !holdsOld(path) && !this.tree.setUpFiles.overlaps(path)) this.remove(path);
    }
  }

  /** Makes the folder match the head. `whole` is the last scan, if all of that was committed. */
  private async settle(whole: Scan | undefined, kept: readonly Change[]): Promise<void> {
    const { index, dotGit, setUpFiles, head } = this.tree;
    const { refused } = whole ?? (await this.scan());
    index.adopt();
    for (const path of refused.keys()) this.remove(path);
    for (const { path } of dotGit.listWorktrees()) if (path && this.isWorktree(path)) this.remove(path);
    const hasNewAttributes = kept.some(({ path }) => /(^|\/)\.gitattributes$/.test(path));
    const hasBarePointer = kept.some(
      ({ path, pointer }) => pointer && pointer.size !== statIfPresent(locate(index.folder, path))?.size,
    );
    if (whole && refused.size === 0 && !hasNewAttributes && !hasBarePointer) return;
    await index.checkOut(head());
    if (hasNewAttributes || hasBarePointer) await index.rewrite(head());
    setUpFiles.restoreModes();
  }

  private scan(staged?: readonly string[]): Promise<Scan> {
    const { index, setUpFiles, commits, forced } = this.tree;
    if (!commits) return index.scan({ forced });
    return index.scan({
      skips: (path, isTracked) => (isTracked ? setUpFiles.explains(path) : setUpFiles.includes(path)),
      flatten: (folder) => this.flatten(folder),
      forced: staged,
    });
  }

  /** Project generators run `git init`. Their files belong in the commit; their repository does not. */
  private async flatten(folder: string): Promise<boolean> {
    if (this.isWorktree(folder) || (await listDeclaredSubmodules(this.tree.index)).includes(folder)) return false;
    const dir = `${folder}/.git`;
    const isThere = (): boolean => statIfPresent(locate(this.tree.index.folder, dir)) !== undefined;
    if (!isThere()) return false;
    this.remove(dir);
    if (isThere()) return false;
    this.flattened.add(dir);
    return true;
  }

  private isWorktree(folder: string): boolean {
    const { index, dotGit } = this.tree;
    if (!statIfPresent(locate(index.folder, `${folder}/.git`))?.isFile()) return false;
    return dotGit.listWorktrees().some(({ path }) => path === folder);
  }

  /** Whether a path that ends in a slash is a folder, with no link on the way to it. */
  private isPlainFolder(path: string): boolean {
    return path.endsWith("/") && statWithoutLinks(this.tree.index.folder, path.slice(0, -1))?.isDirectory() === true;
  }

  private remove(path: string): void {
    try {
      rmSync(locate(this.tree.index.folder, path), { recursive: true, force: true });
    } catch {
      // What cannot be removed, such as a read-only cache, is still in no commit.
    }
  }
}

/** A folder that is ignored as a whole ends in a slash. */
function listIgnored(index: FolderIndex): Promise<string[]> {
  return index.list(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
}

/** Git lists a folder of nothing but ignored files, and then those files too. */
function listOutermost(paths: ReadonlySet<string>): string[] {
  return [...paths].filter((path) => !listParents(path).some((parent) => paths.has(parent)));
}
