import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { locate, statIfPresent } from "../folders/file-names.js";
import { encodeList } from "./encode-list.js";
import { type Git, type GitOptions, removeStaleLock } from "./git.js";
import { explainLfsFailure } from "./lfs-problems.js";

export const SUBMODULE_MODE = "160000";

/** The attributes under which git stores other bytes than the file has. */
const CONVERSIONS = ["text", "eol", "crlf", "ident", "working-tree-encoding", "filter"];

/** A process may open one folder twice. */
let drafts = 0;

export interface IndexEntry {
  mode: string;
  blob: string;
}

export interface Scan {
  tree: string;
  /** The index as it was before the scan. */
  tracked: ReadonlyMap<string, IndexEntry>;
  added: readonly string[];
  /** The paths that git would not take, each with its reason. */
  refused: ReadonlyMap<string, string>;
}

export interface ScanRules {
  /** Whether a changed or new file is passed over. */
  skips?(path: string, isTracked: boolean): boolean;
  /** Called for a repository inside the folder. True means that it is a plain folder now. */
  flatten?(folder: string): Promise<boolean>;
  /** Files to take although git ignores them, or `skips` passes them over. */
  forced?: readonly string[];
}

/** A folder, and Towpath's private index of it. A scan works on a draft, so each one starts from the same files. */
export class FolderIndex {
  readonly file: string;
  /** Patterns to ignore in this folder alone. The file need not exist. */
  readonly excludeFile: string;
  private readonly draft: string;

  constructor(
    readonly git: Git,
    readonly folder: string,
    readonly storage: string,
  ) {
    this.file = join(storage, "index");
    this.draft = join(storage, `index-draft-${drafts++}`);
    this.excludeFile = join(storage, "exclude");
    mkdirSync(storage, { recursive: true });
    for (const file of [this.file, this.draft]) removeStaleLock(`${file}.lock`);
  }

  /** Runs a git command on the folder, and gives the fields that `-z` separates. */
  list(args: readonly string[]): Promise<string[]> {
    return this.git.fields([...this.excluding, ...args], this.on(this.file));
  }

  /** Makes the index a tree's, and leaves the files alone. */
  async load(tree: string): Promise<void> {
    await this.git.run(["read-tree", "--reset", tree], this.on(this.file));
  }

  /** A scan finds no submodule by itself, but keeps those that the index has. */
  async addSubmodules(commits: ReadonlyMap<string, string>): Promise<void> {
    if (commits.size === 0) return;
    const input = encodeList([...commits].map(([path, commit]) => `${SUBMODULE_MODE} ${commit}\t${path}`));
    await this.git.run(["update-index", "-z", "--add", "--replace", "--index-info"], { ...this.on(this.file), input });
  }

  /** Makes the tracked files a tree's. */
  async checkOut(tree: string): Promise<void> {
    await this.writeFiles(["--reset", tree]);
  }

  /** Writes every file again, as a new clone would have it. Git itself does not when only attributes change. */
  async rewrite(tree: string): Promise<void> {
    rmSync(this.file);
    await this.checkOut(tree);
  }

  /** Changes only the files that differ between two trees, and refuses to overwrite an edit. */
  async advance(from: string, to: string): Promise<void> {
    await this.git.run(["update-index", "-q", "--refresh"], this.on(this.file));
    await this.writeFiles(["-m", from, to]);
  }

  /** Makes the last scan the one that later scans start from. */
  adopt(): void {
    if (existsSync(this.draft)) renameSync(this.draft, this.file);
  }

  /**
   * The folder as a tree. `git add` is avoided on purpose: it would run git inside a nested repository, with whatever
   * configuration a step had put there.
   */
  async scan(rules: ScanRules = {}): Promise<Scan> {
    const [tracked, differing, others] = await Promise.all([
      readIndex(this.git, this.file),
      this.list(["diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=all"]),
      this.listNewFiles(rules),
    ]);
    const [deleted, changed]: [string[], string[]] = [[], []];
    for (let at = 0; at < differing.length; at += 2) {
      const path = differing[at + 1] as string;
      if (differing[at] === "D" || this.stat(path)?.isDirectory()) deleted.push(path);
      else if (!rules.skips?.(path, true)) changed.push(path);
    }
    for (const [path, { mode }] of tracked) {
      if (mode === SUBMODULE_MODE && !this.stat(path)?.isDirectory()) (this.stat(path) ? changed : deleted).push(path);
    }
    const isStorable = (path: string): unknown => this.stat(path)?.isFile() || this.stat(path)?.isSymbolicLink();
    const forced = (rules.forced ?? []).filter((path) => !tracked.has(path) && isStorable(path));
    const added = [...new Set([...others, ...forced])];
    const unedited = await this.findUnedited(changed);

    rmSync(this.draft, { force: true });
    if (existsSync(this.file)) copyIndex(this.file, this.draft);
    const draft = this.on(this.draft);
    const entries = [
      ...deleted.map((path) => `0 ${"0".repeat(40)}\t${path}`),
      ...[...unedited].map((path) => `${this.readMode(path)} ${tracked.get(path)?.blob}\t${path}`),
    ];
    if (entries.length > 0)
      await this.git.run(["update-index", "-z", "--index-info"], { ...draft, input: encodeList(entries) });
    const refused = new Map(await this.add([...changed.filter((path) => !unedited.has(path)), ...added]));
    return { tree: await this.git.line(["write-tree"], draft), tracked, added, refused };
  }

  /** The value of each attribute that one of these paths has, by the index's `.gitattributes` or by the folder's. */
  async readAttributes(paths: readonly string[], names: readonly string[]): Promise<Map<string, string>> {
    if (paths.length === 0) return new Map();
    const options = { ...this.on(this.file), input: encodeList(paths) };
    const read = (...flags: string[]): Promise<string[]> =>
      this.git.fields(["check-attr", "-z", "--stdin", ...flags, ...names], options);
    const fields = (await Promise.all([read(), read("--cached")])).flat();
    const values = new Map<string, string>();
    for (let at = 0; at < fields.length; at += 3) {
      const [path, , value] = fields.slice(at, at + 3) as [string, string, string];
      if (value !== "unspecified" && value !== "unset") values.set(path, value);
    }
    return values;
  }

  /** For each of these paths that git ignores, the pattern that says so and the file that it is in. */
  async readIgnoreRules(paths: readonly string[]): Promise<Map<string, { source: string; pattern: string }>> {
    if (paths.length === 0) return new Map();
    // The command refuses literal pathspecs. After `./`, a colon means nothing.
    const input = encodeList(paths.map((path) => `./${path}`));
    const options = { ...this.on(this.file, { GIT_LITERAL_PATHSPECS: "0" }), input, allow: 1 };
    const fields = await this.git.fields(
      [...this.excluding, "check-ignore", "-z", "-v", "--no-index", "--stdin"],
      options,
    );
    const rules = new Map<string, { source: string; pattern: string }>();
    for (let at = 0; at < fields.length; at += 4) {
      const [source, , pattern, path] = fields.slice(at, at + 4) as [string, string, string, string];
      if (!pattern.startsWith("!")) rules.set(path.slice(2), { source, pattern });
    }
    return rules;
  }

  private async writeFiles(args: readonly string[]): Promise<void> {
    const { code, stderr } = await this.git.attempt(["read-tree", "-u", ...args], this.on(this.file));
    if (code !== 0) throw explainLfsFailure(stderr) ?? new Error(`git read-tree failed: ${stderr.trim()}`);
  }

  private get excluding(): string[] {
    return ["-c", `core.excludesFile=${this.excludeFile}`];
  }

  private on(index: string, env?: Record<string, string>): GitOptions {
    return { cwd: this.folder, env: { GIT_INDEX_FILE: index, GIT_WORK_TREE: this.folder, ...env } };
  }

  private stat(path: string): ReturnType<typeof statIfPresent> {
    return statIfPresent(locate(this.folder, path));
  }

  private readMode(path: string): string {
    return (this.stat(path)?.mode ?? 0) & 0o100 ? "100755" : "100644";
  }

  private async listNewFiles(rules: ScanRules): Promise<string[]> {
    const listed = await this.list(["ls-files", "-z", "--others", "--exclude-standard"]);
    const paths = listed.filter((path) => !rules.skips?.(path, false));
    let flattened = false;
    // Git lists a repository as a whole.
    for (const path of paths) if (path.endsWith("/") && (await rules.flatten?.(path.slice(0, -1)))) flattened = true;
    return flattened ? this.listNewFiles(rules) : paths.filter((path) => !path.endsWith("/"));
  }

  /**
   * The files that are still as git wrote them, though git would store them differently now. A file that was committed
   * with CRLF before `.gitattributes` named it is one.
   */
  private async findUnedited(paths: readonly string[]): Promise<Set<string>> {
    const files = paths.filter((path) => this.stat(path)?.isFile());
    const converted = [...(await this.readAttributes(files, CONVERSIONS)).keys()];
    if (converted.length === 0) return new Set();
    const copies = mkdtempSync(join(this.storage, "as-checked-out-"));
    try {
      const options = { ...this.on(this.file, { GIT_WORK_TREE: copies }), cwd: copies, input: encodeList(converted) };
      await this.git.attempt(["checkout-index", "-z", "--stdin"], options);
      const isSame = (path: string): boolean => {
        const copy = statIfPresent(locate(copies, path));
        if (!copy?.isFile() || copy.size !== this.stat(path)?.size) return false;
        return readFileSync(locate(copies, path)).equals(readFileSync(locate(this.folder, path)));
      };
      return new Set(converted.filter(isSame));
    } finally {
      rmSync(copies, { recursive: true, force: true });
    }
  }

  /** Git takes all the paths or none, so the list is halved until those that it refuses stand alone. */
  private async add(paths: readonly string[]): Promise<[path: string, reason: string][]> {
    if (paths.length === 0) return [];
    const args = ["-c", "core.protectHFS=true", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    const { code, stderr } = await this.git.attempt(args, { ...this.on(this.draft), input: encodeList(paths) });
    const passedOver = stderr.includes("Ignoring path");
    if (code === 0 && !passedOver) return [];
    if (code === -1 || NOT_THE_FILES_FAULT.test(stderr)) throw new Error(`git update-index failed: ${stderr.trim()}`);
    const [path, second] = paths as [string, string?];
    if (second === undefined) return [[path, passedOver ? "the name is reserved" : readReason(stderr)]];
    const half = Math.ceil(paths.length / 2);
    return [...(await this.add(paths.slice(0, half))), ...(await this.add(paths.slice(half)))];
  }
}

const NOT_THE_FILES_FAULT = /No space left|quota exceeded|repository database|new index file|index-draft/;

function readReason(stderr: string): string {
  return /^(?:error|fatal): (.*)/m.exec(stderr)?.[1] ?? stderr.trim();
}

export async function readIndex(git: Git, file: string): Promise<Map<string, IndexEntry>> {
  const rows = await git.fields(["ls-files", "-z", "--stage"], { env: { GIT_INDEX_FILE: file } });
  return new Map(
    rows.map((row) => {
      const [mode = "", blob = ""] = row.split(" ", 2);
      return [row.slice(row.indexOf("\t") + 1), { mode, blob }];
    }),
  );
}

/** Git trusts a file's size and time only if the index is newer, so the copy must not look newer than the original. */
export function copyIndex(from: string, to: string): void {
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  copyFileSync(from, to);
  utimesSync(to, seconds, seconds);
}
