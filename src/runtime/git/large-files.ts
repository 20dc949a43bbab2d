import { createHash } from "node:crypto";
import { copyFileSync, createReadStream, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { quote } from "shlex";
import { type Git, LFS_CONFIG } from "./git.js";
import { listErrorLines } from "./lfs-problems.js";

/** What a commit holds in place of a file: https://github.com/git-lfs/git-lfs/blob/main/docs/spec.md */
export interface Pointer {
  oid: string;
  size: number;
}

export const MAX_POINTER_BYTES = 1024;

export interface LargeFilesOptions {
  /** The repository in which git-lfs runs. Its `HEAD:.lfsconfig` and its remote say where the content is kept. */
  gitDir: string;
  /** That repository's `lfs` folder. */
  storage: string;
  /** A person's own, whose settings apply, and whose next push uploads. */
  isOwn: boolean;
  /** Otherwise a checkout has pointers. */
  downloads: boolean;
}

/** Git LFS for one private repository. Git starts the program only for a path that has `filter=lfs`. */
export class LargeFiles {
  readonly storage: string;
  private readonly uploaded = new Set<string>();

  constructor(
    private readonly git: Git,
    private readonly options: LargeFilesOptions,
  ) {
    const { gitDir, storage, isOwn, downloads } = options;
    this.storage = storage;
    // git-lfs never sees a work tree, since it would obey the `.lfsconfig` there. In another's, it would also cut a
    // file short if one of the same name is smaller.
    const empty = join(git.dir, "empty");
    mkdirSync(empty, { recursive: true });
    const script = [
      `cd ${quote(empty)} || exit`,
      `unset GIT_INDEX_FILE GIT_CONFIG_PARAMETERS${isOwn ? " GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM" : ""}`,
      // Its logs of errors list the environment, with the token.
      ...(isOwn ? [] : [`trap ${quote(`rm -f ${quote(storage)}/logs/*`)} EXIT`]),
      `GIT_DIR=${quote(gitDir)} GIT_WORK_TREE=${quote(empty)} git-lfs "$@"`,
    ];
    writeFileSync(join(git.dir, "lfs.sh"), `${script.join("\n")}\n`);
    const run = 'sh \\"$GIT_DIR/lfs.sh\\"';
    const filter = `[filter "lfs"]\n\tprocess = ${run} filter-process${downloads ? "" : " --skip"}\n\trequired = true\n`;
    writeFileSync(join(git.dir, LFS_CONFIG), `${filter}[alias]\n\town-lfs = !${run}\n`);
  }

  /** Undefined for a blob that is not a pointer. */
  async readPointer(blob: string): Promise<Pointer | undefined> {
    const text = await this.git.run(["cat-file", "blob", blob]);
    const [, oid, size] = /^version https:\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n$/.exec(text) ?? [];
    return oid ? { oid, size: Number(size) } : undefined;
  }

  has(pointer: Pointer): boolean {
    return existsSync(join(this.storage, nameObject(pointer)));
  }

  /** Takes content from a file that a step could write, if it is what the pointer says. */
  async import(pointer: Pointer, file: string): Promise<void> {
    if (this.has(pointer)) return;
    const target = join(this.storage, nameObject(pointer));
    const copy = join(this.storage, `import-${crypto.randomUUID()}`);
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(file, copy);
    const hash = createHash("sha256");
    await pipeline(createReadStream(copy), hash);
    if (hash.digest("hex") === pointer.oid) renameSync(copy, target);
    else rmSync(copy);
  }

  /** The ids of those whose content has any of these lines in it. */
  async findHolding(lines: string, pointers: readonly Pointer[]): Promise<Set<string>> {
    const found = new Set<string>();
    for (const some of splitForArguments(pointers.filter((pointer) => this.has(pointer)).map(nameObject))) {
      const args = ["grep", "--no-index", "-l", "-z", "-F", "-f", "-", "--", ...some];
      const options = { input: lines, allow: 1, cwd: this.storage, env: { GIT_WORK_TREE: this.storage } };
      for (const name of await this.git.fields(args, options)) found.add(name.slice(-64));
    }
    return found;
  }

  /** Puts the content where a clone will find it. Returns the reason for each id that could not be stored. */
  async store(pointers: readonly Pointer[]): Promise<Map<string, string>> {
    const failed = new Map<string, string>();
    const fresh = pointers.filter(({ oid }) => !this.uploaded.has(oid));
    // A step may write a pointer itself, as when it takes an older version of a file.
    for (const pointer of fresh.filter((each) => !this.has(each))) {
      const input = `version https://git-lfs.github.com/spec/v1\noid sha256:${pointer.oid}\nsize ${pointer.size}\n`;
      await this.git.attempt(["own-lfs", "smudge"], { input });
      if (this.has(pointer)) this.uploaded.add(pointer.oid);
      else failed.set(pointer.oid, "it is a pointer to content that cannot be found");
    }
    if (this.options.isOwn) return failed;
    const ids = new Set(fresh.map(({ oid }) => oid).filter((oid) => !failed.has(oid) && !this.uploaded.has(oid)));
    for (const some of splitForArguments([...ids])) {
      const { code, stderr } = await this.git.attempt(["own-lfs", "push", "--object-id", "origin", ...some]);
      for (const oid of some) {
        if (code === 0) this.uploaded.add(oid);
        else failed.set(oid, listErrorLines(stderr)[0] ?? "the upload failed");
      }
    }
    return failed;
  }
}

/** Where the content is, under an `lfs` folder. */
export function nameObject({ oid }: Pointer): string {
  return `objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}

function splitForArguments(items: readonly string[]): string[][] {
  const size = 500;
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
