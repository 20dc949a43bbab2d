import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { ProblemError } from "../../problem.js";
import { MAX_FILE_BYTES, type ProjectFiles, pathInside } from "../../workflow/project-files.js";

export function folderProject(root: string): ProjectFiles {
  return {
    read: (path) =>
      unlessAbsent(path, () => {
        const file = join(root, path);
        const stats = statSync(file, { throwIfNoEntry: false });
        if (!stats?.isFile()) return undefined;
        // A link in a fetched folder must not bring a private file into a prompt.
        if (pathInside(relative(realpathSync(root), realpathSync(file))) === undefined) {
          throw unreadable(`${path} leads out of ${root}.`, "Copy the file into the folder instead of linking to it.");
        }
        checkFileSize(path, stats.size);
        return decodeText(path, readFileSync(file));
      }),
    list: (folder) => unlessAbsent(folder, () => readdirSync(join(root, folder)).sort()) ?? [],
  };
}

export function checkFileSize(path: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  const message = `${path} is over the limit of ${MAX_FILE_BYTES >> 20} MiB.`;
  throw new ProblemError({ code: "file.too-large", message, next: "Split it, or keep its data in another file." });
}

/** UTF-8, or UTF-16 with a byte order mark, as Windows PowerShell writes it. The mark is dropped. */
export function decodeText(path: string, bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(`${path} is not ${encoding.toUpperCase()} text.`, "Save it as UTF-8.");
  }
}

function unlessAbsent<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    if (code === undefined) throw error;
    throw unreadable(`${path} cannot be read (${code}).`, "Check its name and its permissions.");
  }
}

function unreadable(message: string, next: string): ProblemError {
  return new ProblemError({ code: "file.unreadable", message, next });
}
