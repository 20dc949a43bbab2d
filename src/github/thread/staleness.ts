import type { StepResult } from "../../engine/events.js";
import { judgements } from "../../engine/gates/verdicts.js";
import { findOutdated, type Outdated } from "../../engine/staleness/outdated.js";
import { type Comparisons, findStale, reopenStale, type Stale } from "../../engine/staleness/stale.js";
import type { Visit } from "../../engine/state.js";
import type { CurrentRun } from "./current-run.js";

/**
 * The commit that a result holds for. A person who decided before there was a branch saw none of the run's work, so
 * their decision holds for the commit that the run began from.
 */
export function judgedCommit(
  { onGitHub }: CurrentRun,
  visit: Visit,
  result: StepResult | undefined,
): string | undefined {
  const isPersonsDecision = visit.stepType === "gate" && result !== undefined && visit.decision?.by.length !== 0;
  return result?.commit ?? (isPersonsDecision ? onGitHub.rules : undefined);
}

/** The decisions and verdicts that do not hold for this commit. */
export async function staleAt(current: CurrentRun, head: string | undefined): Promise<Stale[]> {
  const { run, onGitHub } = current;
  const withdrawn = judgements(run.state).filter(
    (visit) =>
      visit.result &&
      onGitHub.withdrawn.some(
        ({ asking, by }) =>
          asking === visit.asking &&
          visit.decision?.by.includes(by) &&
          !onGitHub.votes.some((vote) => vote.asking === asking && vote.by === by),
      ),
  );
  const changed = await findStale(run.state, compareWith(current, head), (visit) =>
    withdrawn.includes(visit) ? undefined : judgedCommit(current, visit, visit.result),
  );
  return [...withdrawn.map((visit) => ({ visit, changed: [] })), ...changed];
}

/** The work that was done before a document became what it is at this commit. */
export function outdatedAt(current: CurrentRun, head: string | undefined): Promise<Outdated | undefined> {
  return findOutdated(current.run.state, compareWith(current, head).changedSince);
}

/** Has the run do again whatever no longer holds for the branch as it is now. */
export async function reopenStaleWork(current: CurrentRun): Promise<void> {
  const { run, branch } = current;
  const head = branch.shown;
  await reopenStale(run, await staleAt(current, head), compareWith(current, head).changedSince);
}

export function compareWith({ branch }: CurrentRun, head: string | undefined): Comparisons {
  return {
    changedSince: async (commit, covers) => (head && commit !== head ? branch.changedSince(commit, head, covers) : []),
    differsFrom: async (commit, covers) => (head && commit !== head ? branch.differsFrom(commit, head, covers) : []),
  };
}
