import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Clock, retryingFaults } from "../../retry.js";
import { decodeNames, statIfPresent } from "../folders/file-names.js";
import { readIfPresent } from "../journal/folder-files.js";
import { findProgram } from "../process/paths.js";
import { encodeList } from "./encode-list.js";
import type { LargeFiles } from "./large-files.js";
import { type Merged, mergeCommits } from "./merge.js";
import { findConnectionError } from "./push-result.js";
import type { SubmoduleSource } from "./submodules.js";

export type Env = Readonly<Record<string, string | undefined>>;

export interface GitOptions {
  input?: string | Buffer;
  env?: Env;
  cwd?: string;
  /** An exit code that is no failure. */
  allow?: number;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

type RawResult = Omit<GitResult, "stdout"> & { stdout: Buffer };

export interface FileChange {
  path: string;
  /** Absent on the side where the file does not exist. */
  before?: { mode: string; blob: string };
  after?: { mode: string; blob: string };
}

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** The options for a patch that an agent is to read. */
export const WHOLE_PATCH = ["--patch", "--find-renames", "--no-ext-diff", "--no-textconv"];

const TIMEOUT_MS = 30 * 60 * 1000;
const IDENTITY = { name: "Towpath", email: "41898282+github-actions[bot]@users.noreply.github.com" };

/** A bare repository that only Towpath writes to. Nothing in a work tree can make it run a program. */
export class Git {
  static readonly committer = `${IDENTITY.name} <${IDENTITY.email}>`;
  private readonly env: Env;

  constructor(
    readonly dir: string,
    env: Env,
  ) {
    const inherited = Object.entries(env).filter(([name]) => !name.startsWith("GIT_") || name.startsWith("GIT_SSL_"));
    this.env = {
      ...Object.fromEntries(inherited),
      GIT_DIR: dir,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_TERMINAL_PROMPT: "0",
      GIT_LITERAL_PATHSPECS: "1",
      GIT_AUTHOR_NAME: IDENTITY.name,
      GIT_AUTHOR_EMAIL: IDENTITY.email,
      GIT_COMMITTER_NAME: IDENTITY.name,
      GIT_COMMITTER_EMAIL: IDENTITY.email,
      LC_ALL: "C",
    };
  }

  /** Further settings for every command, such as a remote's credentials, which partial clones need at any time. */
  settings: () => Env = () => ({});

  /** For a partial clone, in which any command may download, and so meet an outage. */
  retryClock?: Clock;

  /** Without these, a checkout has pointers for LFS files, and empty folders for submodules. */
  lfs?: LargeFiles;
  submodules?: SubmoduleSource;

  hasProgram(name: string): boolean {
    return findProgram(name, this.env.PATH) !== undefined;
  }

  /** Another private repository, without this one's further settings. */
  at(dir: string): Git {
    return new Git(dir, this.env);
  }

  async attempt(args: readonly string[], options?: GitOptions): Promise<GitResult> {
    const { stdout, ...result } = await this.spawn(args, options);
    return { ...result, stdout: stdout.toString() };
  }

  /** A file that could not be downloaded must never pass for one that does not exist. */
  private spawn(args: readonly string[], options?: GitOptions): Promise<RawResult> {
    if (!this.retryClock) return this.spawnOnce(args, options);
    return retryingFaults(this.retryClock, async () => {
      const result = await this.spawnOnce(args, options);
      if (result.code === 0 || !/could not fetch \w+ from promisor remote/.test(result.stderr)) return result;
      throw findConnectionError("fetch", result.stderr) ?? new Error(`git fetch failed: ${result.stderr.trim()}`);
    });
  }

  private async spawnOnce(args: readonly string[], { input, env, cwd }: GitOptions = {}): Promise<RawResult> {
    const options = { env: { ...this.env, ...this.settings(), ...env }, cwd: cwd ?? this.dir, timeout: TIMEOUT_MS };
    const child = spawn("git", args, options);
    // Git may exit before it has read its input; its exit code then tells why.
    child.stdin.on("error", () => {}).end(input);
    const exit = new Promise<number>((resolve, reject) => {
      child.on("error", reject).on("close", (code) => resolve(code ?? -1));
    });
    const [code, stdout, stderr] = await Promise.all([exit, buffer(child.stdout), buffer(child.stderr)]);
    return { code, stdout, stderr: stderr.toString() };
  }

  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.output(args, options)).toString();
  }

  private async output(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    const { code, stdout, stderr } = await this.spawn(args, options);
    if (code === 0 || code === options?.allow) return stdout;
    throw new Error(`git ${args[args[0] === "-c" ? 2 : 0]} failed: ${stderr.trim()}`);
  }

  async line(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).trim();
  }

  /** The fields of output that `-z` separates. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return decodeNames(await this.output(args, options))
      .split("\0")
      .slice(0, -1);
  }

  readSync(object: string): Buffer {
    const env = { ...this.env, ...this.settings() };
    return execFileSync("git", ["cat-file", "blob", object], { env, cwd: this.dir, maxBuffer: 2 ** 30 });
  }

  async resolve(revision: string): Promise<string | undefined> {
    return (await this.attempt(["rev-parse", "--quiet", "--verify", revision])).stdout.trim() || undefined;
  }

  /** `tree` may also be a commit, whose tree is taken. */
  commit(tree: string, parents: readonly string[], message: string): Promise<string> {
    return this.line(["commit-tree", `${tree}^{tree}`, ...parents.flatMap((parent) => ["-p", parent])], {
      input: message,
    });
  }

  merge(ours: string, theirs: string, base?: string): Promise<Merged> {
    return mergeCommits(this, ours, theirs, base);
  }

  async mergeBase(a: string, b: string): Promise<string | undefined> {
    return (await this.attempt(["merge-base", a, b])).stdout.trim() || undefined;
  }

  async read(revision: string, path: string): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(["cat-file", "blob", `${revision}:${path}`]);
    return code === 0 ? stdout : undefined;
  }

  async changedPaths(from: string, to: string): Promise<string[]> {
    return (await this.diff(from, to)).map(({ path }) => path);
  }

  async diff(from: string, to: string): Promise<FileChange[]> {
    const fields = await this.fields(["diff-tree", "-r", "-z", "--no-renames", from, to]);
    const side = (mode = "", blob = ""): FileChange["before"] => (/^0+$/.test(mode) ? undefined : { mode, blob });
    return Array.from({ length: fields.length / 2 }, (_, index) => {
      const [oldMode, newMode, oldBlob, newBlob] = (fields[index * 2] as string).slice(1).split(" ");
      return { path: fields[index * 2 + 1] as string, before: side(oldMode, oldBlob), after: side(newMode, newBlob) };
    });
  }

  wholePatch(from: string, to: string): Promise<string> {
    return this.run(["-c", "core.quotePath=false", "diff-tree", ...WHOLE_PATCH, from, to]);
  }

  /** The tree with each of these files as it is `after`. */
  async patch(tree: string, changes: readonly FileChange[]): Promise<string> {
    const env = { GIT_INDEX_FILE: join(this.dir, `index-${crypto.randomUUID()}`) };
    await this.run(["read-tree", tree], { env });
    const entries = changes.map(({ path, after }) => `${after?.mode ?? 0} ${after?.blob ?? "0".repeat(40)}\t${path}`);
    await this.run(["update-index", "-z", "--add", "--replace", "--index-info"], { env, input: encodeList(entries) });
    // Otherwise a partial clone would download every file of the tree.
    const patched = await this.line(["write-tree", "--missing-ok"], { env });
    rmSync(env.GIT_INDEX_FILE);
    return patched;
  }

  /** The tree with some of its paths as another commit has them. */
  async restore(tree: string, from: string, paths: readonly string[]): Promise<string> {
    const wanted = new Set(paths);
    const changes = (await this.diff(tree, from)).filter(({ path }) => wanted.has(path));
    return this.patch(tree, changes);
  }

  /** The tree with these files written into it. An undefined content deletes. */
  async write(tree: string, files: Iterable<readonly [string, string | Buffer | undefined]>): Promise<string> {
    const changes: FileChange[] = [];
    for (const [path, input] of files) {
      const blob = input === undefined ? undefined : await this.line(["hash-object", "-w", "--stdin"], { input });
      changes.push({ path, after: blob === undefined ? undefined : { mode: "100644", blob } });
    }
    return this.patch(tree, changes);
  }

  /** Each file of a commit or tree, by its path. */
  async files(tree: string): Promise<Map<string, { mode: string; blob: string }>> {
    const rows = await this.fields(["ls-tree", "-r", "-z", tree]);
    return new Map(
      rows.map((row) => {
        const [mode = "", , blob = ""] = row.split(/[ \t]/, 3);
        return [row.slice(row.indexOf("\t") + 1), { mode, blob }];
      }),
    );
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.attempt(["merge-base", "--is-ancestor", older, newer])).code === 0;
  }
}

/** Lays out an empty repository. Writing these few files is much quicker than `git init`, and brings no hooks. */
export function layOutRepository(dir: string, files: Record<string, string>): void {
  for (const folder of ["objects/info", "refs", "info"]) mkdirSync(join(dir, folder), { recursive: true });
  for (const [name, text] of Object.entries({ HEAD: "ref: refs/heads/work\n", ...files })) {
    if (readIfPresent(join(dir, name)) !== text) writeFileSync(join(dir, name), text);
  }
}

/** One process at a time uses a private repository, so a lock from before this one began was left by a killed git. */
export function removeStaleLock(file: string): void {
  if ((statIfPresent(file)?.mtimeMs ?? Infinity) < performance.timeOrigin) rmSync(file, { force: true });
}

/** The file in a private repository that defines the `lfs` filter. It need not exist. */
export const LFS_CONFIG = "lfs.config";

export const BARE_CONFIG = [
  "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n",
  // A checkout uses every core.
  "[checkout]\n\tworkers = 0\n",
  // Two versions of an LFS file conflict as binary files do, with no marks in the pointer.
  `[merge "lfs"]\n\tdriver = false\n[include]\n\tpath = ${LFS_CONFIG}\n`,
].join("");

export const SCRATCH_CONFIG = `[core]\n\tcheckStat = minimal\n[gc]\n\tauto = 0\n[user]\n\tname = ${IDENTITY.name}\n\temail = ${IDENTITY.email}\n`;

/** Files that travel with a run instead of on its branch. */
export const RUN_FILES = "/.specify/workflows/runs/\n/.specify/feature.json\n";
export const RUN_PATHS = RUN_FILES.split("\n").flatMap((pattern) => pattern.slice(1) || []);
