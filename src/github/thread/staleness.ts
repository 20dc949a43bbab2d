import type { StepResult } from "../../engine/events.js";
import { isProgramResult, judgements } from "../../engine/gates/verdicts.js";
import type { Visit } from "../../engine/state.js";
import type { CurrentRun } from "./current-run.js";

export interface Stale {
  visit: Visit;
  /** Empty for an approval that was withdrawn. */
  changed: string[];
}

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
  const { run, onGitHub, branch } = current;
  const stale: Stale[] = [];
  for (const visit of judgements(run.state)) {
    const covers = visit.result?.covers;
    const commit = judgedCommit(current, visit, visit.result);
    const withdrawn = onGitHub.withdrawn.some(
      ({ asking, by }) =>
        asking === visit.asking &&
        visit.decision?.by.includes(by) &&
        !onGitHub.votes.some((vote) => vote.asking === asking && vote.by === by),
    );
    if (visit.result && withdrawn) stale.push({ visit, changed: [] });
    else if (covers && commit && head && commit !== head) {
      const changed = isProgramResult(visit)
        ? await branch.differsFrom(commit, head, covers)
        : await branch.changedSince(commit, head, covers);
      if (changed.length > 0) stale.push({ visit, changed });
    }
  }
  return stale;
}
