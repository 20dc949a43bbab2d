import type { Withheld } from "../../engine/events.js";
import type { Mount } from "../process/box.js";
import type { Pointer } from "./large-files.js";

/** How the names of the worktrees begin that `Edit.setAside` makes. */
export const SIDE_WORK_PREFIX = "set-aside-step-";

/** The name of the worktree that keeps a commit of `Edit.setAside`. It stays the same when a force-push moves the work. */
export function nameSideWork(commit: string): string {
  return SIDE_WORK_PREFIX + commit.slice(0, 12);
}

/** One step's time in a workspace. */
export interface Edit {
  /** The files added, changed or deleted since the step began. Ignored files do not count. */
  changes(): Promise<Change[]>;
  /**
   * What the step has written that the last look for changes did not show. It takes time to look inside large ignored
   * folders, so that is done only when asked for.
   */
  leftOut?(options: { inIgnoredFolders: boolean }): Promise<Withheld[]>;
  /** The work that is in the step's git, and was not in the folder at the last look. */
  sideWork?(): Promise<SideWork[]>;
  /** Uploads the content of the files that are in Git LFS, before a commit refers to it. Returns those that failed. */
  storeLarge?(changes: readonly Change[]): Promise<Withheld[]>;
  /** Keeps changes in a commit that is on no branch, and returns it. */
  setAside?(message: string, changes: readonly Change[]): Promise<string>;
  /**
   * Ends the step. On a runner, commits the listed files and undoes every other change; in a person's own folder,
   * leaves everything as it is. Returns the commit that the work stands at, where there are commits.
   */
  end(message: string, keep: readonly Change[]): Promise<string | undefined>;
  /** The commit that `end` made, even if it then failed to tidy the folder. */
  readonly committed?: string;
  /** After the end: deletes the ignored files that the step added. */
  dropIgnored?(): Promise<void>;
  /** Whether another step worked in the same folder meanwhile, so that a change may not be this step's. */
  shared(): boolean;
  /** The text of a written file, as of the last look for changes. Never read from the folder, which may hold links. */
  read(change: Change): Promise<string>;
  /** Which of these written files hold any of the texts. */
  holding(texts: readonly string[], changes: readonly Change[]): Promise<string[]>;
}

export interface Change {
  path: string;
  kind: "written" | "deleted";
  /** In bytes. */
  size: number;
  before?: { mode: string; blob: string };
  after?: { mode: string; blob: string };
  /** The `filter` attribute, such as `git-crypt`, of a file that has not been through its filter. */
  filter?: string;
  /** What the blob holds, for a file that is new to Git LFS. */
  pointer?: Pointer;
}

export interface SideWork {
  /** Such as "a stash". */
  place: string;
  /** The step moved every ref away from it, perhaps on purpose. */
  dropped: boolean;
  changes: Change[];
}

/** The files that steps work on. */
export interface Workspace {
  readonly folder: string;
  /** What else a program needs to see for git to work there. */
  readonly mounts: readonly Mount[];
  /** Whether every step's changes are checked and committed. Otherwise only steps that declare rules are watched. */
  readonly commits: boolean;
  begin(): Promise<Edit>;
  /** The worktree of this name, made from the present files when it is first asked for. */
  worktree(name: string): Promise<Workspace>;
  /** Takes a worktree's changes and removes it. False, with nothing taken, on a conflict. */
  merge(name: string): Promise<boolean>;
}
