import type { ProjectFiles } from "../../workflow/project-files.js";
import type { Merged } from "./merge.js";
import type { Workspace } from "./workspace.js";

/** Applied only if the ref still stands at `from`. An absent side means no ref. */
export interface RefUpdate {
  ref: string;
  from?: string;
  to?: string;
}

export type PushResult =
  | { kind: "pushed" }
  /** Someone else changed this ref first. */
  | { kind: "moved"; ref: string }
  /** A rule refused it. `ref` is absent when GitHub did not say which. */
  | { kind: "refused"; ref?: string; reason: string };

export interface Snapshot {
  names: ReadonlySet<string>;
  read(name: string): Buffer;
  /** Call it before reading many files. A clone then downloads them together. */
  preload?(paths: readonly string[]): Promise<void>;
  /** A clone writes these files and folders, with their modes, to a folder that lasts as long as the job. */
  copy?(paths: readonly string[]): Promise<string>;
}

/** The runner's folder for a run's steps. */
export interface Checkout extends Workspace {
  readonly head?: string;
  readonly busy: boolean;
  checkOut(commit: string): Promise<void>;
  prepareWith(work: () => Promise<void>): Promise<void>;
}

export interface CheckoutOptions {
  commit: string;
  /** The commits of unmerged worktrees, by name. A checkout beside the run's own has none, and leaves that one's alone. */
  worktrees?: Readonly<Record<string, string>>;
  view(): { branch: string; refs: Record<string, string> };
  content?: ContentRules;
}

/** Where a checkout's submodules and LFS files may come from. The work itself has no say in that. */
export interface ContentRules {
  /** Of the default branch. Its `.lfsconfig` counts. */
  defaultCommit: string;
  /** The commits that people have approved, whose `.gitmodules` count for this one. The newest comes first. */
  listApproved(commit: string): Promise<string[]>;
  settings(): { submodules: boolean; lfs: boolean; submoduleToken?: string };
}

/** As much of the repository on GitHub as can be read without a clone. Network faults are retried, then thrown. */
export interface RepositoryReader {
  /** The ref's commit; undefined when there is no such ref. A clone fetches its history, without the files. */
  fetch(ref: string): Promise<string | undefined>;
  /** Whether a commit can be had, fetching it if need be. */
  has(commit: string): Promise<boolean>;
  snapshot(commit: string): Promise<Snapshot>;
  changedPaths(from: string, to: string): Promise<string[]>;
  read(revision: string, path: string): Promise<string | undefined>;
  /** Call it before reading many files. A clone then downloads them together, and not one by one. */
  preload?(revisions: readonly string[], paths: readonly string[]): Promise<void>;
  /** A commit's workflows and commands. A clone puts them in a folder of their own. */
  rules(commit: string): Promise<DefaultBranchFiles>;
}

/** The repository on GitHub, through a private clone. */
export interface Repository extends RepositoryReader {
  /** All the updates, or none. */
  push(updates: readonly RefUpdate[]): Promise<PushResult>;
  /** A commit with these files written over the parent's; an undefined content deletes. */
  commitFiles(
    parent: string | undefined,
    files: ReadonlyMap<string, Buffer | undefined>,
    message: string,
  ): Promise<string>;
  commit(tree: string, parents: readonly string[], message: string): Promise<string>;
  merge(ours: string, theirs: string, base?: string): Promise<Merged>;
  mergeBase(a: string, b: string): Promise<string | undefined>;
  /** The tree with some of its paths as another commit has them. */
  restore(tree: string, from: string, paths: readonly string[]): Promise<string>;
  patch(from: string, to: string, paths: readonly string[]): Promise<string>;
  /** Of every file, with renames and the usual context. */
  wholePatch(from: string, to: string): Promise<string>;
  checkOut(options: CheckoutOptions): Promise<Checkout>;
  /** The commits of the worktrees that are not merged yet, by name. */
  worktrees(): Promise<Record<string, string>>;
}

export interface DefaultBranchFiles {
  files: ProjectFiles;
  folder: string;
  /** The same version means the same files, in any repository. */
  version: string;
}
