import type { Mount } from "../process/box.js";

/** One step's time in a workspace. */
export interface Edit {
  /** The files added, changed or deleted since the step began. Ignored files do not count. */
  changes(): Promise<Change[]>;
  /**
   * Ends the step. On a runner, commits the listed files and undoes every other change; in a person's own folder,
   * leaves everything as it is. Returns the commit that the work stands at, where there are commits.
   */
  end(message: string, keep: readonly Change[]): Promise<string | undefined>;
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
}

/** The files that steps work on. */
export interface Workspace {
  readonly folder: string;
  /** What else a program needs to see for git to work there. */
  readonly mounts: readonly Mount[];
  /** Whether every step's changes are checked and committed. Otherwise only steps that declare rules are watched. */
  readonly commits: boolean;
  /** From now on, programs can read only the history of the work, and no other object of the repository. */
  confine?(): void;
  /** On a runner: notes the ignored files, and gives a function that deletes and names those that have appeared since. */
  noteIgnored?(): Promise<(() => Promise<string[]>) | undefined>;
  begin(): Promise<Edit>;
  /** The worktree of this name, made from the present files when it is first asked for. */
  worktree(name: string): Promise<Workspace>;
  /** Takes a worktree's changes and removes it. False, with nothing taken, on a conflict. */
  merge(name: string): Promise<boolean>;
}
