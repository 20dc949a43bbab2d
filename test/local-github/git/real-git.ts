import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Commit, type FileChange, type GitBackend, NO_COMMIT, type Signature, type TreeEntry } from "./backend.js";
import { type GitOptions, gitSync, identity } from "./command.js";

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "removed", R: "renamed" };

function parseCommit(record: string): Commit {
  const end = record.indexOf("\n\n");
  const header = record.slice(0, end);
  const values = (key: string): string[] =>
    [...header.matchAll(new RegExp(`^${key} (.*)`, "gm"))].map((match) => match[1] as string);
  const person = (key: string): Signature => {
    const [, name = "", email = "", seconds] = /^(.*?) ?<(.*)> (\d+)/.exec(values(key)[0] ?? "") ?? [];
    return { name, email, date: new Date(Number(seconds) * 1000).toISOString().replace(".000", "") };
  };
  return {
    sha: header.slice(0, 40),
    tree: values("tree")[0] as string,
    parents: values("parent"),
    message: record
      .slice(end + 2)
      .replace(/^ {4}/gm, "")
      .trimEnd(),
    author: person("author"),
    committer: person("committer"),
    signed: values("gpgsig").length > 0,
  };
}

/** A bare repository. Questions about objects are remembered, since the answers never change. */
export class RealGit implements GitBackend {
  readonly #folder: string;
  readonly #env: Record<string, string>;
  readonly #answers = new Map<string, Buffer>();
  readonly #commits = new Map<string, Commit>();

  constructor(folder: string, env: Record<string, string> = {}) {
    this.#folder = folder;
    this.#env = { GIT_DIR: folder, ...env };
  }

  run(args: string[], options: GitOptions = {}): string {
    const output = gitSync(this.#folder, args, { ...options, env: { ...this.#env, ...options.env } });
    if (output instanceof Error) throw output;
    return output.toString();
  }

  #ask(...args: string[]): Buffer | undefined {
    const key = args.join("\0");
    const output = this.#answers.get(key) ?? gitSync(this.#folder, args, { env: this.#env });
    if (output instanceof Error) return undefined;
    if (output.length < 2 ** 20) this.#answers.set(key, output);
    return output;
  }

  #revList(...args: string[]): Commit[] {
    const records = this.#ask("rev-list", "--header", ...args, "--")?.toString() ?? "";
    const commits = records.split("\0").filter(Boolean).map(parseCommit);
    for (const commit of commits) this.#commits.set(commit.sha, commit);
    return commits;
  }

  // Nearly every request reads a tip, and a loose ref costs no process.
  tip(ref: string): string | undefined {
    if (!ref.startsWith("refs/") || ref.includes("..")) return undefined;
    const loose = join(this.#folder, ref);
    if (existsSync(loose) && statSync(loose).isFile()) return readFileSync(loose, "utf8").trim();
    if (!existsSync(join(this.#folder, "packed-refs"))) return undefined;
    return this.#listRefs(ref).find(([name]) => name === ref)?.[1];
  }

  #listRefs(pattern: string): [string, string][] {
    const lines = this.run(["for-each-ref", "--format=%(refname) %(objectname)", pattern]).split("\n");
    return lines.filter(Boolean).map((line) => line.split(" ") as [string, string]);
  }

  refs(prefix: string): [string, string][] {
    return this.#listRefs(prefix.slice(0, prefix.lastIndexOf("/"))).filter(([name]) => name.startsWith(prefix));
  }

  setRef(ref: string, sha: string | undefined): void {
    this.run(sha ? ["update-ref", ref, sha] : ["update-ref", "-d", ref]);
  }

  commit(sha: string): Commit | undefined {
    if (!/^[0-9a-f]{7,40}$/.test(sha)) return undefined;
    return this.#commits.get(sha) ?? this.#revList("-1", sha)[0];
  }

  log(head: string, exclude?: string): Commit[] {
    return this.#revList("--date-order", head, ...(exclude ? [`^${exclude}`] : []));
  }

  mergeBase(a: string, b: string): string | undefined {
    if (this.#commits.get(b)?.parents.includes(a)) return a;
    return this.#ask("merge-base", a, b)?.toString().trim();
  }

  list(sha: string, folder: string, recursive = false): TreeEntry[] | undefined {
    const output = this.#ask("ls-tree", "-zl", ...(recursive ? ["-rt"] : []), `${sha}:${folder}`);
    return output
      ?.toString()
      .split("\0")
      .filter(Boolean)
      .map((line) => {
        const tab = line.indexOf("\t");
        const [mode, type, id, size] = line.slice(0, tab).split(/ +/);
        return {
          path: line.slice(tab + 1),
          mode,
          type,
          sha: id,
          ...(type === "blob" && { size: Number(size) }),
        } as TreeEntry;
      });
  }

  blob(sha: string): Buffer | undefined {
    return this.#ask("cat-file", "blob", sha);
  }

  diff(from: string, to: string): FileChange[] {
    const output = this.#ask("diff-tree", "-r", "-M", "-z", "--patch-with-raw", from, to)?.toString() ?? "";
    const end = output.indexOf("\0\0");
    if (end < 0) return [];
    // A file that changes type has two patches under one header.
    const sections = output.slice(end + 2).split(/^(?=diff --git )/m);
    const patches = [...new Map(sections.map((section) => [section.split("\n", 1)[0], section])).values()];
    const fields = output.slice(0, end).split("\0").values();
    return patches.map((patch) => {
      const [, , before = "", after = "", letters = ""] = String(fields.next().value).split(" ");
      const status = STATUSES[letters.charAt(0)] ?? "modified";
      const previousPath = status === "renamed" ? String(fields.next().value) : undefined;
      const hunks = patch.indexOf("\n@@ ");
      return {
        path: String(fields.next().value),
        previousPath,
        status,
        sha: after === NO_COMMIT ? before : after,
        patch: hunks < 0 ? "" : patch.slice(hunks + 1, -1),
      };
    });
  }

  merge(a: string, b: string): string | undefined {
    if (this.mergeBase(a, b) === a) return this.commit(b)?.tree;
    return this.#ask("merge-tree", "--write-tree", a, b)?.toString().trim();
  }

  writeTree(commit: string | undefined, files: Record<string, Buffer | string | null>): string {
    const env = { GIT_INDEX_FILE: join(this.#folder, "scratch-index") };
    rmSync(env.GIT_INDEX_FILE, { force: true });
    if (commit) this.run(["read-tree", commit], { env });
    const entries = Object.entries(files).map(([path, input]) => {
      if (input === null) return `0 ${NO_COMMIT}\t${path}\0`;
      return `100644 ${this.run(["hash-object", "-w", "--stdin"], { input }).trim()}\t${path}\0`;
    });
    this.run(["update-index", "-z", "--index-info"], { env, input: entries.join("") });
    return this.run(["write-tree"], { env }).trim();
  }

  writeCommit(tree: string, parents: string[], message: string, { name, email, date }: Signature): string {
    const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
    return this.run(args, { input: `${message}\n`, env: identity(name, email, date) }).trim();
  }
}
