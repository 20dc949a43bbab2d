import { quote } from "shlex";
import type { Problem } from "../../problem.js";
import { listConflictPaths } from "../../runtime/git/merge.js";
import type { Settled, Settlement, Unsettled } from "../../runtime/git/resolutions.js";
import type { PendingMerge } from "../thread/branch.js";
import { code, codeList, inline, paragraphs } from "./inert.js";
import { heading, plural } from "./view.js";

const MAX_LISTED = 50;

function nameSource({ base }: PendingMerge): string {
  return base === undefined ? "commits that a person pushed" : code(base);
}

export function settledNote(merge: PendingMerge, { settled, others }: Settlement): string {
  const source = merge.base === undefined ? "the person's commits" : code(merge.base);
  const outcomes: Record<Settled["take"], string> = {
    ours: `kept the run's version, **without the change from ${source}**`,
    theirs: `took the version from ${source}, **without the run's change**`,
    combined: "combined both",
  };
  const lines = settled
    .slice(0, MAX_LISTED)
    .map(({ path, take, reason }) => `- ${code(path)}: ${outcomes[take]}. ${inline(reason)}`);
  if (settled.length > MAX_LISTED) lines.push(`- and ${settled.length - MAX_LISTED} more`);
  return paragraphs(
    heading("🔀", `The agent settled ${plural(settled.length, "conflict")}`),
    `The work conflicted with ${nameSource(merge)}.`,
    lines.join("\n"),
    others.length > 0 && `It also changed ${codeList(others, MAX_LISTED)}.`,
  );
}

const FAULTS: Record<Unsettled["fault"], string> = {
  unstated: "The agent did not say how to settle this.",
  declined: "The agent declined.",
  marked: "The agent left it unfinished.",
  unchanged: "The agent said that it combined both sides, but changed nothing.",
  mismatch: "The file is not the version that the agent said it took.",
};

export interface FailedAttempt {
  unsettled: Unsettled[];
  /** Why the agent's step failed, and its own last words. */
  said: (string | undefined)[];
}

/** `from` is the ref to merge by hand. Without an attempt, the conflict is in files that no agent may change. */
export function conflictProblem(merge: PendingMerge, branch: string, from: string, attempt?: FailedAttempt): Problem {
  const lines = listConflictPaths(merge.conflicts.slice(0, MAX_LISTED)).map((path) => {
    const { fault, reason } = attempt?.unsettled.find((one) => one.path === path) ?? {};
    if (fault) return `${path}: ${FAULTS[fault]} ${reason ?? ""}`.trim();
    return attempt?.unsettled.length ? `${path}: Still open, since a merge is made whole or not at all.` : path;
  });
  return {
    code: "merge.conflict",
    message: `The work conflicts with ${nameSource(merge)}${attempt ? ", and the agent could not settle it" : ""}. Nothing is lost.`,
    next: `On ${code(branch)}, run ${code(`git pull --no-rebase origin ${quote(from)}`)}, settle the conflicts and push.`,
    detail: [...lines, ...(attempt?.said ?? [])].filter(Boolean).join("\n"),
  };
}

export function leftOutNote(paths: readonly string[]): string {
  return paragraphs(
    heading("⚠️", "Some work was left out after a force-push"),
    `The run's newest changes to ${codeList(paths, MAX_LISTED)} built on commits that were dropped, and could bring back what was removed. Those files stay as they were pushed. The rest of the work is kept.`,
    "**Next:** If the changes are still needed, ask for them again at the next gate.",
  );
}
