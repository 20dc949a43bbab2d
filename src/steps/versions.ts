import type { ChangedSince } from "../engine/staleness/outdated.js";

/** Compares the work as it is now with an earlier version of it. */
export interface Versions {
  changedSince: ChangedSince;
  /** The covered files that have changed, with the patch if it may be shown. Undefined if the commit is gone. */
  describeChange(commit: string, covers: readonly string[]): Promise<{ files: string[]; patch?: string } | undefined>;
  /** Only on a person's computer. On GitHub, steps, announcements and decisions name their commit. */
  snapshots?: Snapshots;
}

export interface Snapshots {
  /** A commit of the files as they are now. */
  take(): Promise<string>;
  compare(from: string, to: string): Promise<{ path: string; isNew: boolean }[]>;
}
