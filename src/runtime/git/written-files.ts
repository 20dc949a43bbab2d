import { chmodSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeNames, locate, statIfPresent } from "../folders/file-names.js";

export interface WrittenFile {
  path: string;
  /** A socket, pipe or device. */
  special: boolean;
}

/** The present time by the file system's clock, which is coarser than the system's. */
export function readFileClock(storage: string): number {
  const marker = join(storage, "clock");
  writeFileSync(marker, "now");
  return statSync(marker).ctimeMs;
}

/**
 * The files under some folders that have changed since a time, whatever git thinks of them. Each is made readable,
 * since git stores no such permission and could not commit the file without it. Folders end in a slash; the top is "".
 */
export function listWrittenFiles(
  root: string,
  folders: readonly string[],
  since: number,
  skipped: ReadonlySet<string> = new Set(),
): WrittenFile[] {
  const written: WrittenFile[] = [];
  const visit = (folder: string): void => {
    const address = locate(root, folder);
    for (const name of readFolder(address)) {
      const file = Buffer.concat([address, name]);
      const stats = statIfPresent(file);
      if (!stats || (stats.ctimeMs < since && !stats.isDirectory())) continue;
      const path = folder + decodeNames(name);
      if (path === ".git" || path.endsWith("/.git")) continue;
      const needed = stats.isDirectory() ? 0o500 : 0o400;
      if (!stats.isSymbolicLink() && (stats.mode & needed) !== needed) allow(file, stats.mode | needed | 0o200);
      if (!stats.isDirectory()) written.push({ path, special: !stats.isFile() && !stats.isSymbolicLink() });
      else if (!skipped.has(`${path}/`)) visit(`${path}/`);
    }
  };
  for (const folder of folders) visit(folder);
  return written;
}

function readFolder(address: Buffer): Buffer[] {
  try {
    return readdirSync(address, { encoding: "buffer" });
  } catch {
    // A step that is still working may have removed it.
    return [];
  }
}

function allow(file: Buffer, mode: number): void {
  try {
    chmodSync(file, mode);
  } catch {
    // It is another user's. Git then refuses it, and it is named for that.
  }
}
