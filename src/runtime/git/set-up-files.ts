import { createHash } from "node:crypto";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { encodeNames, listParents, locate, statIfPresent, statWithoutLinks } from "../folders/file-names.js";
import type { FolderIndex } from "./folder-index.js";
import { findPackageFolder } from "./package-folders.js";

const MAX_HASHED_BYTES = 10 * 1024 * 1024;
/** Git compares each file with each pattern. */
const MAX_PATTERNS = 1000;

/** What set-up left in a folder and git does not ignore. It stays there, but is no step's work. */
export class SetUpFiles {
  /** These are ignored, even if no `.gitignore` says so. */
  private readonly packages = new Set<string>();
  /** Each with a hash of its content. A repository that set-up cloned ends in a slash. */
  private readonly made = new Map<string, string | undefined>();
  /** Tracked files that set-up made executable, with the time of that change. */
  private readonly executables = new Map<string, number | undefined>();

  constructor(private readonly index: FolderIndex) {}

  /** Call it after set-up, and before the tracked files are put back. */
  async note(): Promise<void> {
    const { index } = this;
    const [others, differing] = await Promise.all([
      index.list(["ls-files", "-z", "--others", "--exclude-standard"]),
      index.list(["diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=all"]),
    ]);
    // Set-up may run again, and no longer make a file.
    this.made.clear();
    for (const path of others) {
      const folder = findPackageFolder(path);
      if (folder) this.packages.add(folder);
      else this.made.set(path, this.hash(path));
    }
    writeFileSync(index.excludeFile, encodeNames(writePatterns([...this.packages])));
    for (const [at, field] of differing.entries()) {
      if (at % 2 === 0 && field.startsWith(":100644 100755"))
        this.executables.set(differing[at + 1] as string, undefined);
    }
  }

  /** A checkout takes back `chmod +x gradlew`, which steps need as much as the packages. */
  restoreModes(): void {
    for (const path of this.executables.keys()) {
      const file = locate(this.index.folder, path);
      if (!statWithoutLinks(this.index.folder, path)?.isFile()) continue;
      chmodSync(file, 0o755);
      this.executables.set(path, statIfPresent(file)?.ctimeMs);
    }
  }

  /** Whether set-up made the file, or a repository around it. */
  includes(path: string): boolean {
    return [path, ...listParents(path)].some((each) => this.made.has(each));
  }

  /** Whether the file has the content that set-up gave it, as it does after the same build is run again. */
  isAsMade(path: string): boolean {
    const made = this.made.get(path);
    return made !== undefined && made === this.hash(path);
  }

  /** Whether set-up made the path, or anything in it. */
  overlaps(path: string): boolean {
    return this.includes(path) || (path.endsWith("/") && [...this.made.keys()].some((made) => made.startsWith(path)));
  }

  /** Whether set-up alone has touched a tracked file. */
  explains(path: string): boolean {
    const changedAt = this.executables.get(path);
    return changedAt !== undefined && changedAt === statIfPresent(locate(this.index.folder, path))?.ctimeMs;
  }

  /** For the git that steps use, so that `git clean` and `git stash -u` leave these files alone. */
  get patterns(): string {
    const made = [...this.made.keys()];
    const folders = (): Set<string> => new Set(made.map((path) => path.replace(/(?<=\/)[^/]+$/, "")));
    const paths = this.made.size > MAX_PATTERNS ? folders() : made;
    return writePatterns([...this.packages, ...paths]);
  }

  private hash(path: string): string | undefined {
    const { folder } = this.index;
    const stats = statWithoutLinks(folder, path);
    if (!stats?.isFile() || stats.size > MAX_HASHED_BYTES || !(stats.mode & 0o400)) return undefined;
    return createHash("sha256")
      .update(readFileSync(locate(folder, path)))
      .digest("hex");
  }
}

function writePatterns(paths: readonly string[]): string {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`).join("");
}
