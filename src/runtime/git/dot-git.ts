import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { removeEntry } from "../folders/entries.js";
import { encodeNames, statIfPresent } from "../folders/file-names.js";
import { realPath, within } from "../process/paths.js";
import { copyIndex, type FolderIndex, type IndexEntry, readIndex } from "./folder-index.js";
import { layOutRepository, SCRATCH_CONFIG } from "./git.js";

export interface DotGitContents {
  /** What `HEAD` holds: a commit, or `ref:` and a name. */
  head: string;
  refs: Record<string, string>;
  objects: string;
  /** Patterns to ignore, besides the private repository's. */
  exclude: string;
  /** More for its `config` file. */
  config?: string;
}

/** A commit that a step's git has pointed at. */
export interface Tip {
  commit: string;
  /** Such as "the branch fix". */
  place: string;
  /** No ref leads to it any more. */
  dropped?: boolean;
}

export interface StepWorktree {
  /** Within the work tree. Absent for one that is elsewhere, or gone. */
  path?: string;
  /** Where the step's git says that it is. */
  address: string;
  head?: string;
}

/** A step cannot download, so a version that the job has not needed stays a pointer. */
const LFS_FILTER = `[filter "lfs"]
\tclean = git-lfs clean -- %f
\tsmudge = git-lfs smudge -- %f
\tprocess = git-lfs filter-process
\trequired = true
[lfs]
\tskipdownloaderrors = true
`;

const COMMIT = /^[0-9a-f]{40}$/;

/**
 * The `.git` that steps use. They can write anything there, so git is never run on it outside their sandbox: what
 * Towpath needs of it, it reads as plain files, and never through a link.
 */
export class DotGit {
  private readonly folder: string;
  readonly dir: string;

  constructor(private readonly index: FolderIndex) {
    this.folder = realPath(index.folder) ?? index.folder;
    this.dir = join(this.folder, ".git");
  }

  /** Replaces whatever the last step left there. */
  async renew({ head, refs, objects, exclude, config = "" }: DotGitContents): Promise<void> {
    const own = (name: string): Buffer => {
      const path = join(this.index.git.dir, name);
      return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    };
    const { lfs } = this.index.git;
    await removeEntry(this.dir);
    layOutRepository(this.dir, {
      HEAD: `${head}\n`,
      config: SCRATCH_CONFIG + config + (lfs ? LFS_FILTER : ""),
      "packed-refs": Object.entries(refs)
        .map(([ref, commit]) => `${commit} ${ref}\n`)
        .join(""),
      // git-lfs looks for content in `../lfs/objects` from each of these.
      "objects/info/alternates": `${objects}\n${lfs && existsSync(lfs.storage) ? `${lfs.storage}\n` : ""}`,
    });
    if (own("shallow").length > 0) writeFileSync(join(this.dir, "shallow"), own("shallow"));
    writeFileSync(join(this.dir, "info/exclude"), Buffer.concat([own("info/exclude"), encodeNames(exclude)]));
    writeFileSync(join(this.dir, "info/attributes"), own("info/attributes"));
    copyIndex(this.index.file, join(this.dir, "index"));
  }

  isFile(name: string): boolean {
    const path = join(this.dir, name);
    return realPath(path) === path && statIfPresent(path)?.isFile() === true;
  }

  /** What the step has staged. A missing or damaged index holds nothing that anyone could use. */
  async readIndex(): Promise<Map<string, IndexEntry>> {
    if (!this.isFile("index")) return new Map();
    const copy = join(this.index.storage, "index-of-step");
    try {
      copyFileSync(join(this.dir, "index"), copy);
      return await readIndex(this.index.git, copy);
    } catch {
      return new Map();
    }
  }

  /** The plain files under one of its folders, at any depth. */
  listFiles(name: string): string[] {
    const path = join(this.dir, name);
    if (realPath(path) !== path || !statIfPresent(path)?.isDirectory()) return [];
    return readdirSync(path, { withFileTypes: true }).flatMap((entry) =>
      entry.isFile() ? `${name}/${entry.name}` : this.listFiles(`${name}/${entry.name}`),
    );
  }

  /** Named ones come first. */
  listTips(): Tip[] {
    const files = this.listFiles("worktrees");
    const refs = [...this.readRefs()].filter(
      ([ref]) => !/^refs\/(stash$|remotes\/|notes\/|original\/|bisect\/)/.test(ref),
    );
    const heads = ["HEAD", ...files.filter((name) => /^worktrees\/[^/]+\/HEAD$/.test(name))];
    const moves = ["logs/HEAD", ...files.filter((name) => name.endsWith("/logs/HEAD"))].flatMap((log) =>
      this.readLog(log),
    );
    // A commit that was amended or rebased lives on in its successor.
    const replaced = new Set(moves.filter(({ why }) => /^(commit \(amend\)|rebase)/.test(why)).map(({ from }) => from));
    const tips: Tip[] = [
      ...refs.map(([ref, commit]) => ({ commit, place: ref.replace(/^refs\/heads\//, "the branch ") })),
      ...this.readLog("logs/refs/stash").map(({ to }) => ({ commit: to, place: "a stash" })),
      ...heads.map((name) => ({ commit: this.read(name).trim(), place: "a detached HEAD" })),
      ...moves
        .filter(({ to, why }) => why.startsWith("commit") && !replaced.has(to))
        .map(({ to }) => ({ commit: to, place: `the commit ${to.slice(0, 7)}`, dropped: true })),
    ];
    return tips.filter(({ commit }) => COMMIT.test(commit));
  }

  listWorktrees(): StepWorktree[] {
    const records = this.listFiles("worktrees").filter((name) => /^worktrees\/[^/]+\/gitdir$/.test(name));
    return records.map((record) => {
      const address = dirname(this.read(record).trim());
      const isInside = address !== this.folder && within(this.folder, address) && realPath(address) === address;
      const head = this.readHead(`${dirname(record)}/HEAD`);
      return { address, head, path: isInside ? relative(this.folder, address) : undefined };
    });
  }

  readHead(name = "HEAD"): string | undefined {
    const pointer = this.read(name).trim();
    return COMMIT.test(pointer) ? pointer : this.readRefs().get(pointer.replace("ref: ", ""));
  }

  private read(name: string): string {
    return this.isFile(name) ? readFileSync(join(this.dir, name), "utf8") : "";
  }

  private readRefs(): Map<string, string> {
    const packed = [...this.read("packed-refs").matchAll(/^(\w{40}) (.+)$/gm)].map(([, commit, ref]) => [ref, commit]);
    const loose = this.listFiles("refs").map((ref) => [ref, this.read(ref).trim()]);
    return new Map(([...packed, ...loose] as [string, string][]).filter(([, commit]) => COMMIT.test(commit)));
  }

  private readLog(name: string): { from: string; to: string; why: string }[] {
    const lines = [...this.read(name).matchAll(/^(\w{40}) (\w{40}) [^\t\n]*\t?(.*)$/gm)];
    return lines.map(([, from = "", to = "", why = ""]) => ({ from, to, why }));
  }
}
