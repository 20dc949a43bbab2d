import { chmodSync, writeFileSync } from "node:fs";
import { encodeNames, listParents, locate, statIfPresent, statWithoutLinks } from "./file-names.js";
import type { FolderIndex } from "./folder-index.js";

/** Folders that a package manager fills. One that set-up made is ignored, even if no `.gitignore` says so. */
const PACKAGE_FOLDER = /^(?:.*?\/)??(?:node_modules|\.venv|venv|__pycache__)\//s;
/** Git compares each file with each pattern. */
const MAX_PATTERNS = 1000;

/** What set-up left in a folder and git does not ignore. It stays there, but is no step's work. */
export class SetUpFiles {
  private readonly packages = new Set<string>();
  /** A repository that set-up cloned ends in a slash. */
  private readonly made = new Set<string>();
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
      const folder = PACKAGE_FOLDER.exec(path)?.[0];
      if (folder) this.packages.add(folder);
      else this.made.add(path);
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

  /** Whether set-up made the path, or anything in it. */
  overlaps(path: string): boolean {
    return this.includes(path) || (path.endsWith("/") && [...this.made].some((made) => made.startsWith(path)));
  }

  /** Whether set-up alone has touched a tracked file. */
  explains(path: string): boolean {
    const changedAt = this.executables.get(path);
    return changedAt !== undefined && changedAt === statIfPresent(locate(this.index.folder, path))?.ctimeMs;
  }

  /** For the git that steps use, so that `git clean` and `git stash -u` leave these files alone. */
  get patterns(): string {
    const folders = (): Set<string> => new Set([...this.made].map((path) => path.replace(/(?<=\/)[^/]+$/, "")));
    const paths = this.made.size > MAX_PATTERNS ? folders() : this.made;
    return writePatterns([...this.packages, ...paths]);
  }
}

function writePatterns(paths: readonly string[]): string {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`).join("");
}
