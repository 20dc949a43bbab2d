import { type BigIntStats, chmodSync } from "node:fs";
import { childOf, copyEntry, listFolder, removeEntry, stampOf, statEntry, statTree } from "./entries.js";
import { encodeNames } from "./file-names.js";

/** A copy that no program can reach, from which a folder is put back as it was. Only what has changed is copied again. */
export class FolderBackup {
  /** The files that are known to equal the copy's, with the stamps that they had then. */
  private readonly stamps = new Map<string, string>();

  private constructor(
    private readonly folder: string,
    private readonly copy: string,
  ) {}

  /** `copy` is a free path outside the folder. */
  static async take(folder: string, copy: string): Promise<FolderBackup> {
    const backup = new FolderBackup(folder, copy);
    await copyEntry(backup.folder, backup.copy);
    await backup.noteStamps(backup.folder);
    return backup;
  }

  restore(): Promise<void> {
    return this.restoreEntry(this.folder, this.copy);
  }

  private async restoreEntry(path: string, saved: string): Promise<void> {
    const now = statEntry(path);
    if (now && !now.isDirectory() && this.stamps.get(path) === stampOf(now)) return;
    const then = statEntry(saved);
    if (now?.isDirectory() && then?.isDirectory()) return this.restoreFolder(path, now, saved, then);
    await removeEntry(path);
    await copyEntry(saved, path);
    await this.noteStamps(path);
  }

  private async restoreFolder(path: string, now: BigIntStats, saved: string, then: BigIntStats): Promise<void> {
    const isLocked = (now.mode & 0o700n) !== 0o700n;
    if (isLocked) chmodSync(encodeNames(path), 0o700);
    for (const name of new Set([...listFolder(path, now), ...listFolder(saved, then)]))
      await this.restoreEntry(childOf(path, name), childOf(saved, name));
    if (isLocked || now.mode !== then.mode) chmodSync(encodeNames(path), Number(then.mode));
  }

  private async noteStamps(root: string): Promise<void> {
    for (const [path, stats] of await statTree(root)) this.stamps.set(childOf(root, path), stampOf(stats));
  }
}
