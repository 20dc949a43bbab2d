import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { removeEntry, removeUnder } from "../folders/entries.js";
import { decodeNames, statWithoutLinks } from "../folders/file-names.js";
import { DotGit } from "./dot-git.js";
import { FolderIndex, type IndexEntry, readIndex, SUBMODULE_MODE } from "./folder-index.js";
import { nameStorage, readDeclarations } from "./submodules.js";

const MAX_AT_ONCE = 4;

/**
 * The submodules in a folder. Like the folder itself, each has a private index, and a disposable `.git` that lets
 * `git submodule update` find nothing to do. Without a `.gitmodules`, no git is run.
 */
export class SubmoduleFolders {
  private readonly filled = new Map<string, SubmoduleFolders>();

  constructor(private readonly index: FolderIndex) {}

  /** Makes each submodule's tracked files those of the commit that the index records. `head` is the folder's commit. */
  async fill(head: string): Promise<void> {
    const { git, folder, file } = this.index;
    const source = git.submodules;
    if (!source || (this.filled.size === 0 && !statWithoutLinks(folder, ".gitmodules"))) return;
    const entries = await readIndex(git, file);
    const declarations = entries.get(".gitmodules");
    const urls = declarations ? await readDeclarations(git, declarations.blob) : new Map<string, string>();
    const fillOne = async (path: string, commit: string): Promise<void> => {
      const url = urls.get(path);
      const own = url === undefined ? undefined : await source.open({ path, url, commit }, head);
      if (!own) return this.empty(path);
      if (!statWithoutLinks(folder, path)?.isDirectory()) return;
      const known = this.filled.get(path);
      const index = new FolderIndex(own, join(folder, path), join(this.index.storage, nameStorage(path)));
      const submodule = known?.index.git === own ? known : new SubmoduleFolders(index);
      await submodule.clearOthers(commit);
      this.filled.set(path, submodule);
      await index.checkOut(commit);
      await new DotGit(index).renew({ head: commit, refs: {}, objects: join(own.dir, "objects"), exclude: "" });
      await submodule.fill(commit);
    };
    const limit = pLimit(MAX_AT_ONCE);
    const results = await Promise.allSettled(
      listLinks(entries).map(([path, { blob }]) => limit(() => fillOne(path, blob))),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  /** Call it before the folder moves to a tree. Git would leave the files of a submodule that the tree lacks. */
  async clearOthers(tree: string): Promise<void> {
    const present = await this.listPresent();
    if (present.length === 0) return;
    const files = await this.index.git.files(tree);
    for (const [path] of present) if (files.get(path)?.mode !== SUBMODULE_MODE) await this.empty(path);
  }

  /** Whether the path is a submodule that has its files. */
  has(path: string): boolean {
    const submodule = this.filled.get(path);
    return submodule !== undefined && existsSync(submodule.index.file);
  }

  /** What `git ls-files` lists with these flags in each submodule, at any depth, from the top of this folder. */
  async list(flags: readonly string[]): Promise<string[]> {
    const paths: string[][] = [];
    for (const [path, submodule] of await this.listPresent()) {
      const own = await submodule.index.list(["ls-files", "-z", ...flags]);
      paths.push([...own, ...(await submodule.list(flags))].map((inner) => `${path}/${inner}`));
    }
    return paths.flat();
  }

  /** A step may have removed one, or put a link in its place. */
  private async listPresent(): Promise<[string, SubmoduleFolders][]> {
    if (this.filled.size === 0) return [];
    const { git, folder, file } = this.index;
    const entries = await readIndex(git, file);
    return [...this.filled].filter(
      ([path]) =>
        this.has(path) && entries.get(path)?.mode === SUBMODULE_MODE && statWithoutLinks(folder, path)?.isDirectory(),
    );
  }

  private async empty(path: string): Promise<void> {
    const submodule = this.filled.get(path);
    if (!submodule || !this.has(path)) return;
    const { folder, storage } = submodule.index;
    if (statWithoutLinks(this.index.folder, path)?.isDirectory())
      for (const name of readdirSync(folder, "buffer")) await removeUnder(folder, decodeNames(name));
    await removeEntry(storage);
  }
}

function listLinks(entries: ReadonlyMap<string, IndexEntry>): [string, IndexEntry][] {
  return [...entries].filter(([, { mode }]) => mode === SUBMODULE_MODE);
}
