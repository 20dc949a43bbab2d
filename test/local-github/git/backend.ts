export const NO_COMMIT = "0".repeat(40);

export interface Signature {
  name: string;
  email: string;
  date: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  message: string;
  author: Signature;
  committer: Signature;
  signed?: boolean;
}

export interface TreeEntry {
  /** Relative to the folder that was listed. */
  path: string;
  mode: string;
  type: "blob" | "tree" | "commit";
  sha: string;
  size?: number;
}

export interface FileChange {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed";
  sha: string;
  /** The hunks, without the file header. */
  patch: string;
}

/** All that the REST core knows of git. It is synchronous so that each request is atomic. */
export interface GitBackend {
  tip(ref: string): string | undefined;
  /** Full names and tips, sorted by name. */
  refs(prefix: string): [ref: string, sha: string][];
  setRef(ref: string, sha: string | undefined): void;
  commit(sha: string): Commit | undefined;
  /** Commits that `head` reaches and `exclude` does not, newest first. */
  log(head: string, exclude?: string): Commit[];
  mergeBase(a: string, b: string): string | undefined;
  /** A folder of a commit or tree; "" is its root. */
  list(sha: string, folder: string, recursive?: boolean): TreeEntry[] | undefined;
  blob(sha: string): Buffer | undefined;
  diff(from: string, to: string): FileChange[];
  /** The merged tree, or nothing if the commits conflict. */
  merge(a: string, b: string): string | undefined;
  /** The tree of `commit` with these files written, or removed where null. */
  writeTree(commit: string | undefined, files: Record<string, Buffer | string | null>): string;
  writeCommit(tree: string, parents: string[], message: string, author: Signature): string;
}

export function isAncestor(git: GitBackend, ancestor: string, descendant: string): boolean {
  return ancestor === descendant || git.mergeBase(ancestor, descendant) === ancestor;
}

/** The three-dot diff. */
export function changesBetween(git: GitBackend, base: string, head: string): FileChange[] {
  return git.diff(git.mergeBase(base, head) ?? base, head);
}

export function entryAt(git: GitBackend, commit: string, path: string): TreeEntry | undefined {
  const cut = path.lastIndexOf("/");
  return git.list(commit, path.slice(0, Math.max(cut, 0)))?.find((entry) => entry.path === path.slice(cut + 1));
}

export function readFile(git: GitBackend, commit: string, path: string): Buffer | undefined {
  const entry = entryAt(git, commit, path);
  return entry?.type === "blob" ? git.blob(entry.sha) : undefined;
}
