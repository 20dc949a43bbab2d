import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Files } from "./files.js";

/** A journal's files in a local folder. The file that was last appended to stays open until `close`. */
export class FolderFiles implements Files {
  private appending?: { name: string; descriptor: number };

  constructor(private readonly root: string) {}

  read(name: string): string | undefined {
    return readIfPresent(join(this.root, name));
  }

  write(name: string, text: string): void {
    inFolder(join(this.root, name), (path) => writeFileSync(path, text));
  }

  append(name: string, text: string): void {
    if (this.appending?.name !== name) {
      this.close();
      this.appending = { name, descriptor: inFolder(join(this.root, name), (path) => openSync(path, "a")) };
    }
    writeFileSync(this.appending.descriptor, text);
  }

  close(): void {
    if (this.appending) closeSync(this.appending.descriptor);
    this.appending = undefined;
  }
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Readers see the old text or the new, never a part. */
export function replaceFile(path: string, text: string): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    inFolder(draft, () => writeFileSync(draft, text));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  renameSync(draft, path);
}

/** Acts on a file, making its folder if that turns out to be missing. */
export function inFolder<T>(path: string, act: (path: string) => T): T {
  try {
    return act(path);
  } catch (error) {
    if (!isMissing(error)) throw error;
    mkdirSync(dirname(path), { recursive: true });
    return act(path);
  }
}

function isMissing(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
}
