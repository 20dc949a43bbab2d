import { type Conflict, isPartOf, isSpareName, type Merged, takeSide } from "./merge.js";
import type { Repository } from "./repository.js";

/** What an agent says of one conflict. */
export interface Resolution {
  path: string;
  take: "ours" | "theirs" | "combined" | "declined";
  reason: string;
}

export interface Attempt extends Merged {
  ours: string;
  theirs: string;
  /** The commit with the files as the agent left them. */
  edited: string;
}

/** A conflict with what the files show was done about it. */
export interface Settled extends Conflict {
  take: Exclude<Resolution["take"], "declined">;
  reason: string;
}

export interface Settlement {
  tree: string;
  settled: Settled[];
  /** Files that the agent changed though they had no conflict. */
  others: string[];
}

export interface Unsettled {
  path: string;
  fault: "unstated" | "declined" | "marked" | "unchanged" | "mismatch";
  reason?: string;
}

type Git = Pick<Repository, "changedPaths" | "restore" | "read">;

/** The files in which the agent's version differs from the merge as git left it, and from each side. */
type Differences = Record<"merged" | "ours" | "theirs", string[]>;

/**
 * Holds each stated resolution against the files. A side that was chosen for an untouched file is put in place here,
 * since an agent cannot write everything that may conflict, such as a submodule's commit.
 */
export async function checkResolutions(
  git: Git,
  attempt: Attempt,
  stated: readonly Resolution[],
): Promise<Settlement | { unsettled: Unsettled[] }> {
  const differences: Differences = {
    merged: await git.changedPaths(attempt.tree, attempt.edited),
    ours: await git.changedPaths(attempt.ours, attempt.edited),
    theirs: await git.changedPaths(attempt.theirs, attempt.edited),
  };
  const settled: Settled[] = [];
  const unsettled: Unsettled[] = [];
  for (const conflict of attempt.conflicts) {
    const resolution = stated.findLast(({ path }) => conflict.paths.includes(path));
    const outcome = resolution ? await checkResolution(git, attempt, differences, conflict, resolution) : "unstated";
    const reason = resolution?.reason ?? "";
    if (outcome === "ours" || outcome === "theirs" || outcome === "combined")
      settled.push({ ...conflict, take: outcome, reason });
    else unsettled.push({ path: conflict.path, fault: outcome, reason });
  }
  if (unsettled.length > 0) return { unsettled };
  let tree = attempt.edited;
  for (const side of ["ours", "theirs"] as const) {
    const taken = settled.filter(({ take }) => take === side);
    tree = await takeSide(git, tree, attempt[side], taken);
  }
  return { tree, settled, others: differences.merged.filter((file) => !isPartOf(attempt.conflicts, file)) };
}

async function checkResolution(
  git: Git,
  attempt: Attempt,
  differences: Differences,
  conflict: Conflict,
  { take }: Resolution,
): Promise<Settled["take"] | Unsettled["fault"]> {
  if (take === "declined") return "declined";
  const isSameAs = (version: keyof Differences): boolean =>
    !differences[version].some((file) => isPartOf([conflict], file));
  if (take !== "combined") return isSameAs("merged") || isSameAs(take) ? take : "mismatch";
  if (await hasMarks(git, attempt, conflict)) return "marked";
  const side = (["ours", "theirs"] as const).find(isSameAs);
  // Only for a new file in a renamed folder has git left something that combines both sides already.
  if (isSameAs("merged") && (side || !conflict.kind.startsWith("directory rename"))) return "unchanged";
  if (!side) return "combined";
  // A file that was in another's way may have been given a new name.
  return conflict.paths.some(isSpareName) ? "combined" : side;
}

/** A project may have lines that look like marks, so only more of them than its two sides have count. */
async function hasMarks(git: Git, { edited, ours, theirs }: Attempt, { paths }: Conflict): Promise<boolean> {
  for (const path of paths) {
    const texts = await Promise.all([edited, ours, theirs].map((commit) => git.read(commit, path)));
    if (isSpareName(path) && texts[0] !== undefined) return true;
    const [left = 0, ...before] = texts.map((text) => text?.match(/^(<{7,}|>{7,})( |\r?$)/gm)?.length ?? 0);
    if (left > Math.max(...before)) return true;
  }
  return false;
}
