import { judgements } from "../../engine/gates/verdicts.js";
import type { Visit } from "../../engine/state.js";
import type { CurrentRun } from "./current-run.js";

export interface Stale {
  visit: Visit;
  /** Empty for an approval that was withdrawn. */
  changed: string[];
}

/** The decisions and verdicts that do not hold for this commit. */
export async function staleAt({ run, onGitHub, branch }: CurrentRun, head: string | undefined): Promise<Stale[]> {
  const stale: Stale[] = [];
  for (const visit of judgements(run.state)) {
    const { commit, covers } = visit.result ?? {};
    const withdrawn = onGitHub.withdrawn.some(
      ({ asking, by }) =>
        asking === visit.asking &&
        visit.decision?.by.includes(by) &&
        !onGitHub.votes.some((vote) => vote.asking === asking && vote.by === by),
    );
    if (visit.result && withdrawn) stale.push({ visit, changed: [] });
    else if (covers && commit && head && commit !== head) {
      const changed = await branch.changedSince(commit, head, covers);
      if (changed.length > 0) stale.push({ visit, changed });
    }
  }
  return stale;
}
