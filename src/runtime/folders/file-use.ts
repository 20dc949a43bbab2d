import { type BigIntStats, lutimesSync, readFileSync } from "node:fs";
import type { FileChange } from "../git/git.js";
import { type BytePath, childOf, listFolder, stampOf, statEntry, toBuffer, toBytePath, toSeconds } from "./entries.js";

/** Whether programs that ran on one version of the files could have done otherwise after these changes. */
export type Dependence = (changes: readonly FileChange[]) => boolean;

/** Through these, git tells of every file without opening one. */
const GIT_FILES = [".git/index", ".git/packed-refs"] as BytePath[];
const PROBE = ".git/HEAD" as BytePath;

/**
 * Watches which files of a checkout its programs read, write or list, by their access times. A program that only asks
 * whether a path exists leaves no trace, so this never stands in for a command that can be run.
 */
export class FileUse {
  private readonly before = new Map<BytePath, BigIntStats>();
  private hasAccessTimes = false;

  private constructor(
    private readonly root: BytePath,
    private readonly skipped: ReadonlySet<BytePath>,
  ) {}

  /** `skipped` are entries that are no part of the checkout, such as an earlier step's output. */
  static async watch(folder: string, skipped: readonly string[] = []): Promise<FileUse> {
    const use = new FileUse(toBytePath(folder), new Set(skipped.map((path) => toBytePath(path.replace(/\/$/, "")))));
    const probe = use.mark(PROBE);
    if (probe) readFileSync(toBuffer(childOf(use.root, PROBE)));
    use.hasAccessTimes = probe !== undefined && use.wasRead(PROBE, probe);
    await use.markTree("" as BytePath);
    return use;
  }

  /** What the programs so far depend on. */
  findDependence(): Dependence {
    const used = new Set<BytePath>();
    for (const [path, then] of this.before) {
      const isUsed = this.wasRead(path, then) || (!then.isDirectory() && this.wasWritten(path, then));
      if (isUsed) used.add(path);
    }
    if (!this.hasAccessTimes || GIT_FILES.some((path) => used.has(path))) return (changes) => changes.length > 0;
    // A name that did not survive decoding could be any file's.
    const isUnknown = ({ path, before }: FileChange): boolean => !!before && !this.before.has(toBytePath(path));
    return (changes) =>
      changes.some((one) => isUnknown(one) || this.listPathsBehind(one).some((path) => used.has(path)));
  }

  /** The checkout's files that the programs changed or deleted, and the outermost entries that they added. */
  listOutputs(): BytePath[] {
    const outputs: BytePath[] = [];
    for (const [path, then] of this.before) {
      if (path.split("/")[0] === ".git") continue;
      const now = statEntry(childOf(this.root, path));
      if (now?.isDirectory() && then.isDirectory()) {
        const children = listFolder(childOf(this.root, path), now).map((name) => childOf(path, name));
        for (const child of children) if (!this.before.has(child) && !this.skipped.has(child)) outputs.push(child);
      } else if (this.wasWritten(path, then)) outputs.push(path);
    }
    return outputs;
  }

  /** The file, and each folder whose list of names the change may alter. */
  private listPathsBehind({ path, before, after }: FileChange): BytePath[] {
    const own = toBytePath(path);
    if (before && after) return [own];
    const parts = own.split("/");
    const folders = parts.map((_, count) => parts.slice(0, count).join("/") as BytePath);
    return after ? folders.filter((folder) => this.before.has(folder)).slice(-1) : [own, ...folders];
  }

  private async markTree(path: BytePath): Promise<void> {
    const stats = statEntry(childOf(this.root, path));
    if (!stats || this.skipped.has(path)) return;
    if (stats.isDirectory())
      for (const name of listFolder(childOf(this.root, path), stats)) await this.markTree(childOf(path, name));
    const marked = this.mark(path);
    if (marked) this.before.set(path, marked);
  }

  /** Linux notes a read only while the access time is no later than the last write. */
  private mark(path: BytePath): BigIntStats | undefined {
    const full = childOf(this.root, path);
    const stats = statEntry(full);
    if (!stats || (stats.atimeNs <= stats.mtimeNs && path !== PROBE)) return stats;
    lutimesSync(toBuffer(full), 0, toSeconds(stats.mtimeNs));
    return statEntry(full);
  }

  private wasRead(path: BytePath, then: BigIntStats): boolean {
    return statEntry(childOf(this.root, path))?.atimeNs !== then.atimeNs;
  }

  private wasWritten(path: BytePath, then: BigIntStats): boolean {
    const now = statEntry(childOf(this.root, path));
    return !now || stampOf(now) !== stampOf(then);
  }
}
