import { isOwnCheck } from "../render/checks.js";
import { issueNamedIn } from "../thread/branch-names.js";

export interface StatusPayload {
  sha?: string;
  state?: string;
  context?: string;
  /** Up to ten branches that hold the commit, as their head or further back. */
  branches?: { name: string; commit: { sha: string | null } }[];
}

/** The issue whose work branch has this commit at its head, when the status is the end of somebody else's check. */
export function findThreadOfStatus({ sha, state, context = "", branches = [] }: StatusPayload): number | undefined {
  if (state === "pending" || isOwnCheck(context)) return undefined;
  return branches.map(({ name, commit }) => (commit.sha === sha ? issueNamedIn(name) : undefined)).find(Boolean);
}
