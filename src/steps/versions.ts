import type { VisitContext } from "../engine/performer.js";
import type { ChangedSince } from "../engine/staleness/outdated.js";
import type { WorkTree } from "../runtime/git/work-tree.js";

/** Compares the work as it is now with an earlier version of it. */
export interface Versions {
  changedSince: ChangedSince;
  /** The covered files that have changed, with the patch if it may be shown. Undefined if the commit is gone. */
  describeChange(commit: string, covers: readonly string[]): Promise<{ files: string[]; patch?: string } | undefined>;
  /** All that differs between a workspace and the commit that the run builds on. Undefined without such a commit. */
  readWholeChange(context: VisitContext, workspace: WorkTree): Promise<{ base: string; patch: string } | undefined>;
  /** Only on a person's computer. On GitHub, steps, announcements and decisions name their commit. */
  snapshots?: Snapshots;
}

export interface Snapshots {
  /** A commit of the files as they are now. */
  take(): Promise<string>;
  compare(from: string, to: string): Promise<{ path: string; isNew: boolean }[]>;
}
