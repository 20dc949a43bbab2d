import type { StepResult } from "../../engine/events.js";
import { judgements } from "../../engine/gates/verdicts.js";
import { findOutdated, type Outdated } from "../../engine/staleness/outdated.js";
import { type Comparisons, findStale, reopenStale, type Stale } from "../../engine/staleness/stale.js";
import type { Visit } from "../../engine/state.js";
import type { Version } from "../../runtime/git/coverage.js";
import type { CurrentRun } from "./current-run.js";

/**
 * The commit that a result holds for. A person who decided before there was a branch saw none of the run's work, so
 * their decision holds for the commit that the run began from.
 */
function judgedCommit({ onGitHub }: CurrentRun, visit: Visit, result: StepResult | undefined): string | undefined {
  const isPersonsDecision = visit.stepType === "gate" && result !== undefined && visit.decision?.by.length !== 0;
  return result?.commit ?? (isPersonsDecision ? onGitHub.rules : undefined);
}

/** That commit, with the base that its diff was against. Before there was a branch, the diff was empty. */
export async function judgedVersion(
  current: CurrentRun,
  visit: Visit,
  result: StepResult | undefined,
): Promise<Version | undefined> {
  const commit = judgedCommit(current, visit, result);
  if (commit === undefined) return undefined;
  if (result?.commit === undefined) return { commit, fork: commit };
  const judged = current.onGitHub.judged?.get(visit.path);
  return judged?.commit === commit ? judged : { commit, fork: await current.branch.target.findFormerFork(commit) };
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

export function compareWith(current: CurrentRun, head: string | undefined): Comparisons {
  const { target } = current.branch;
  const findVersion = async (visit?: Visit): Promise<Version | undefined> =>
    visit && judgedVersion(current, visit, visit.result);
  return {
    changedSince: async (commit, covers, visit) =>
      head ? target.changedSince((await findVersion(visit)) ?? { commit }, head, covers) : [],
    async differsFrom(commit, covers, visit) {
      const changed = head ? await target.differsFrom(commit, head, covers) : [];
      const version = changed.length === 0 && (await findVersion(visit));
      return version ? target.changedByBase(version, covers) : changed;
    },
  };
}
