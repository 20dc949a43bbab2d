import type { ChangedSince } from "../engine/staleness/outdated.js";

/** Compares the work as it is now with an earlier version of it. */
export interface Versions {
  changedSince: ChangedSince;
  /** The covered files that have changed, with the patch if it may be shown. Undefined if the commit is gone. */
  describeChange(commit: string, covers: readonly string[]): Promise<{ files: string[]; patch?: string } | undefined>;
  /**
   * On a person's computer: a commit of the files as they are now. On GitHub the announcement and the decision name
   * their commit.
   */
  snapshot?(): Promise<string>;
}
