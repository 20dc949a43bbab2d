import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ProblemError } from "../../problem.js";
import { leadsThroughLink } from "../../runtime/folders/file-names.js";
import { checkFileSize, decodeText } from "../../runtime/journal/folder-project.js";
import type { ProjectFiles } from "../../workflow/project-files.js";

export const MAX_PACKAGE_BYTES = 50 * 2 ** 20;
const MAX_PACKAGE_FILES = 512;

export function badPackage(message: string): ProblemError {
  return new ProblemError({
    code: "package.refused",
    message,
    next: "Nothing was installed. Tell the package's author.",
  });
}

/** A workflow or step with its companion files, held in memory until it has been checked and accepted. */
export class Package {
  readonly files = new Map<string, { content: Buffer; executable: boolean }>();
  private bytes = 0;
  private count = 0;

  static fromFolder(folder: string): Package {
    const found = new Package();
    const visit = (prefix: string): void => {
      for (const name of readdirSync(join(folder, prefix))) {
        if (name === ".git") continue;
        const path = prefix + name;
        const stats = lstatSync(join(folder, path));
        if (stats.isDirectory()) {
          visit(`${path}/`);
          continue;
        }
        if (!stats.isFile()) throw badPackage(`"${path}" is a link or a special file, which a package may not hold.`);
        found.reserve(stats.size);
        found.put(path, readFileSync(join(folder, path)), stats.mode);
      }
    };
    visit("");
    return found;
  }

  /** Counts a file against the limits, before it is read or unpacked. */
  reserve(bytes: number): void {
    this.bytes += bytes;
    if (++this.count > MAX_PACKAGE_FILES)
      throw badPackage(`The package is over the limit of ${MAX_PACKAGE_FILES} files.`);
    if (this.bytes > MAX_PACKAGE_BYTES)
      throw badPackage(`The package is over the limit of ${MAX_PACKAGE_BYTES / 2 ** 20} MiB.`);
  }

  put(path: string, content: Buffer, mode = 0): this {
    const clean = path.replace(/^\.\//, "");
    if (/[\\:\p{Cc}]/u.test(clean) || clean.split("/").some((part) => /^(\.{0,2}|\.git)$/i.test(part))) {
      throw badPackage(`"${path}" is not a plain path inside the package.`);
    }
    this.files.set(clean, { content, executable: (mode & 0o100) !== 0 });
    return this;
  }

  /** The files as they would be read from a folder. `prefix` is empty, or ends with a slash. */
  under(prefix: string): ProjectFiles {
    const contents = new Map([...this.files].map(([path, { content }]) => [prefix + path, content]));
    return {
      read(path) {
        const content = contents.get(path);
        checkFileSize(path, content?.length ?? 0);
        return content && decodeText(path, content);
      },
      list(folder) {
        const start = folder === "" ? "" : `${folder}/`;
        const inside = [...contents.keys()].filter((path) => path.startsWith(start));
        return [...new Set(inside.map((path) => path.slice(start.length).replace(/\/.*/, "")))].sort();
      },
    };
  }

  /** Archives of repositories wrap everything in one folder. */
  unwrapped(): Package {
    const [first = "", ...others] = this.files.keys();
    const wrapper = first.slice(0, first.indexOf("/") + 1);
    if (wrapper === "" || !others.every((path) => path.startsWith(wrapper))) return this;
    const inner = new Package();
    for (const [path, file] of this.files) inner.files.set(path.slice(wrapper.length), file);
    return inner;
  }

  /** Replaces a folder of the project. What was there stays until the new files are complete. */
  install(root: string, folder: string): void {
    const target = ownPath(root, folder);
    mkdirSync(dirname(target), { recursive: true });
    const stage = mkdtempSync(join(dirname(target), ".install-"));
    try {
      for (const [path, { content, executable }] of this.files) {
        const file = join(stage, "new", path);
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content, { mode: executable ? 0o755 : 0o644 });
      }
      if (existsSync(target)) renameSync(target, join(stage, "old"));
      renameSync(join(stage, "new"), target);
    } finally {
      rmSync(stage, { recursive: true, force: true });
    }
  }
}

/** A path in the project that is about to be written or deleted. A link on the way could lead anywhere. */
export function ownPath(root: string, path: string): string {
  if (path.split("/").includes("..") || leadsThroughLink(root, path)) {
    throw new ProblemError({
      code: "project.link",
      message: `${path} leads through a link or out of its folder, so nothing was written there.`,
      next: "Replace the link with a real file or folder.",
    });
  }
  return join(root, path);
}
