import { createHash } from "node:crypto";
import type { Commit, FileChange, GitBackend, Signature, TreeEntry } from "./backend.js";

type Files = Map<string, string>;

interface Objects {
  commits: Map<string, Commit>;
  trees: Map<string, Files>;
  blobs: Map<string, Buffer>;
}

function digest(content: Buffer | string): string {
  return createHash("sha1").update(content).digest("hex");
}

/** Git without processes, for simulations. It merges and diffs whole files, not lines. */
export class MemoryGit implements GitBackend {
  readonly #refs = new Map<string, string>();
  readonly #objects: Objects;

  /** A fork shares the objects of its parent. */
  constructor(parent?: MemoryGit) {
    this.#objects = parent ? parent.#objects : { commits: new Map(), trees: new Map(), blobs: new Map() };
  }

  tip(ref: string): string | undefined {
    return this.#refs.get(ref);
  }

  refs(prefix: string): [string, string][] {
    return [...this.#refs].filter(([ref]) => ref.startsWith(prefix)).sort();
  }

  setRef(ref: string, sha: string | undefined): void {
    if (sha) this.#refs.set(ref, sha);
    else this.#refs.delete(ref);
  }

  commit(sha: string): Commit | undefined {
    return this.#objects.commits.get(sha);
  }

  #reach(head: string | undefined): Set<string> {
    const seen = new Set(head ? [head] : []);
    for (const sha of seen) for (const parent of this.commit(sha)?.parents ?? []) seen.add(parent);
    return seen;
  }

  log(head: string, exclude?: string): Commit[] {
    const [wanted, unwanted] = [this.#reach(head), this.#reach(exclude)];
    return [...this.#objects.commits.values()].filter(({ sha }) => wanted.has(sha) && !unwanted.has(sha)).reverse();
  }

  mergeBase(a: string, b: string): string | undefined {
    const reached = this.#reach(a);
    return this.log(b).find(({ sha }) => reached.has(sha))?.sha;
  }

  /** The blob of each path in a commit or tree. */
  files(sha: string | undefined): Files {
    return this.#objects.trees.get(this.commit(sha ?? "")?.tree ?? sha ?? "") ?? new Map();
  }

  #store(files: Files): string {
    const sha = digest(JSON.stringify([...files].sort()));
    this.#objects.trees.set(sha, files);
    return sha;
  }

  list(sha: string, folder: string, recursive = false): TreeEntry[] | undefined {
    const prefix = folder && `${folder}/`;
    const entries = new Map<string, TreeEntry>();
    const files = [...this.files(sha)].sort();
    const under = (start: string): Files =>
      new Map(files.filter(([path]) => path.startsWith(start)).map(([path, id]) => [path.slice(start.length), id]));
    for (const [path, id] of under(prefix)) {
      const parts = path.split("/");
      for (let depth = 1; depth <= (recursive ? parts.length : 1); depth++) {
        const name = parts.slice(0, depth).join("/");
        if (name === path)
          entries.set(path, { path, mode: "100644", type: "blob", sha: id, size: this.blob(id)?.length });
        else if (!entries.has(name)) {
          entries.set(name, { path: name, mode: "040000", type: "tree", sha: this.#store(under(`${prefix}${name}/`)) });
        }
      }
    }
    return entries.size > 0 ? [...entries.values()] : undefined;
  }

  blob(sha: string): Buffer | undefined {
    return this.#objects.blobs.get(sha);
  }

  diff(from: string, to: string): FileChange[] {
    const [before, after] = [this.files(from), this.files(to)];
    const lines = (id: string | undefined, mark: string): string[] =>
      id
        ? String(this.blob(id))
            .replace(/\n$/, "")
            .split("\n")
            .map((line) => mark + line)
        : [];
    return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((path): FileChange[] => {
      const [old, now] = [before.get(path), after.get(path)];
      if (old === now) return [];
      const [removed, added] = [lines(old, "-"), lines(now, "+")];
      const patch = [`@@ -1,${removed.length} +1,${added.length} @@`, ...removed, ...added].join("\n");
      return [{ path, status: old ? (now ? "modified" : "removed") : "added", sha: now ?? old ?? "", patch }];
    });
  }

  merge(a: string, b: string): string | undefined {
    const [base, ours, theirs] = [this.files(this.mergeBase(a, b)), new Map(this.files(a)), this.files(b)];
    for (const path of new Set([...base.keys(), ...theirs.keys()])) {
      const wanted = theirs.get(path);
      if (wanted === base.get(path) || wanted === ours.get(path)) continue;
      if (ours.get(path) !== base.get(path)) return undefined;
      if (wanted) ours.set(path, wanted);
      else ours.delete(path);
    }
    return this.#store(ours);
  }

  writeTree(commit: string | undefined, changes: Record<string, Buffer | string | null>): string {
    const files = new Map(this.files(commit));
    for (const [path, content] of Object.entries(changes)) {
      if (content === null) files.delete(path);
      else {
        const sha = digest(content);
        this.#objects.blobs.set(sha, Buffer.from(content));
        files.set(path, sha);
      }
    }
    return this.#store(files);
  }

  writeCommit(tree: string, parents: string[], message: string, author: Signature): string {
    const sha = digest(JSON.stringify([tree, parents, message, author]));
    this.#objects.commits.set(sha, { sha, tree, parents, message, author, committer: author });
    return sha;
  }
}
