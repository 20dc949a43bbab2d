import { type BigIntStats, lutimesSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import type { FileChange } from "../git/git.js";
import { childOf, listFolder, stampOf, statEntry, toSeconds } from "./entries.js";
import { encodeNames } from "./file-names.js";

/** Whether programs that ran on one version of the files could have done otherwise after these changes. */
export type Dependence = (changes: readonly FileChange[]) => boolean;

/** Through these, git tells of every file without opening one. */
const GIT_FILES = [".git/index", ".git/packed-refs"];
const PROBE = ".git/HEAD";

/**
 * Watches which files of a checkout its programs read, write or list, by their access times. A program that only asks
 * whether a path exists leaves no trace, so this never stands in for a command that can be run.
 */
export class FileUse {
  private readonly before = new Map<string, BigIntStats>();
  private hasAccessTimes = false;

  private constructor(
    private readonly root: string,
    private readonly skipped: ReadonlySet<string>,
  ) {}

  /** `skipped` are entries that are no part of the checkout, such as an earlier step's output. */
  static async watch(folder: string, skipped: readonly string[] = []): Promise<FileUse> {
    const use = new FileUse(folder, new Set(skipped.map((path) => path.replace(/\/$/, ""))));
    const probe = use.mark(PROBE);
    if (probe) readFileSync(encodeNames(childOf(use.root, PROBE)));
    use.hasAccessTimes = probe !== undefined && use.wasRead(PROBE, probe);
    await use.markTree("");
    return use;
  }

  /** What the programs so far depend on. */
  findDependence(): Dependence {
    const used = new Set<string>();
    for (const [path, then] of this.before) {
      const isUsed = this.wasRead(path, then) || (!then.isDirectory() && this.wasWritten(path, then));
      if (isUsed) used.add(path);
    }
    if (!this.hasAccessTimes || GIT_FILES.some((path) => used.has(path))) return (changes) => changes.length > 0;
    const mattersAtTop = this.judgeTopListing(used);
    return (changes) =>
      changes.some((change) => {
        if (change.before && !this.before.has(change.path)) return true;
        // A submodule is one change, whichever of its files differ.
        const isLink = change.before?.mode === "160000";
        if (isLink && [...used].some((path) => `${path}/`.startsWith(`${change.path}/`))) return true;
        return this.listPathsBehind(change).some(
          (path) => used.has(path) && (path !== "" || mattersAtTop(change.path)),
        );
      });
  }

  /** The checkout's files that the programs changed or deleted, and the outermost entries that they added. */
  listOutputs(): string[] {
    const outputs: string[] = [];
    for (const [path, then] of this.before) {
      if (path.split("/").includes(".git")) continue;
      const now = statEntry(childOf(this.root, path));
      if (now?.isDirectory() && then.isDirectory()) {
        const children = listFolder(childOf(this.root, path), now).map((name) => childOf(path, name));
        for (const child of children) if (!this.before.has(child) && !this.skipped.has(child)) outputs.push(child);
      } else if (this.wasWritten(path, then)) outputs.push(path);
    }
    return outputs;
  }

  /**
   * Python lists the working folder whenever it runs a module, as in `python -m venv`. So a name there counts only if
   * the programs went on into a folder, or read a file of the same type.
   */
  private judgeTopListing(used: ReadonlySet<string>): (path: string) => boolean {
    const top = [...used].filter((path) => path !== "" && path !== ".git" && !path.includes("/"));
    const wentDeeper = top.some((path) => this.before.get(path)?.isDirectory());
    const types = new Set(top.map((path) => extname(path)));
    return (path) => wentDeeper || (!path.includes("/") && types.has(extname(path)));
  }

  /** The file, and each folder whose list of names the change may alter. */
  private listPathsBehind({ path, before, after }: FileChange): string[] {
    if (before && after) return [path];
    const parts = path.split("/");
    const folders = parts.map((_, count) => parts.slice(0, count).join("/"));
    return after ? folders.filter((folder) => this.before.has(folder)).slice(-1) : [path, ...folders];
  }

  private async markTree(path: string): Promise<void> {
    const stats = statEntry(childOf(this.root, path));
    if (!stats || this.skipped.has(path)) return;
    if (stats.isDirectory())
      for (const name of listFolder(childOf(this.root, path), stats)) await this.markTree(childOf(path, name));
    const marked = this.mark(path);
    if (marked) this.before.set(path, marked);
  }

  /** Linux notes a read only while the access time is no later than the last write. */
  private mark(path: string): BigIntStats | undefined {
    const full = childOf(this.root, path);
    const stats = statEntry(full);
    if (!stats || (stats.atimeNs <= stats.mtimeNs && path !== PROBE)) return stats;
    lutimesSync(encodeNames(full), 0, toSeconds(stats.mtimeNs));
    return statEntry(full);
  }

  private wasRead(path: string, then: BigIntStats): boolean {
    return statEntry(childOf(this.root, path))?.atimeNs !== then.atimeNs;
  }

  private wasWritten(path: string, then: BigIntStats): boolean {
    const now = statEntry(childOf(this.root, path));
    return !now || stampOf(now) !== stampOf(then);
  }
}
