import { judgements } from "../../engine/gates/verdicts.js";
import type { Visit } from "../../engine/state.js";
import { changedSince } from "../../runtime/git/coverage.js";
import type { Current, Desk } from "./desk.js";

export interface Stale {
  visit: Visit;
  /** Empty for an approval that was withdrawn. */
  changed: string[];
}

/** The decisions and verdicts that do not hold for this commit. */
export async function staleAt(
  desk: Desk,
  { run, onGitHub, branch }: Current,
  head: string | undefined,
): Promise<Stale[]> {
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
      const key = JSON.stringify([commit, head, covers]);
      const changed =
        desk.comparisons.get(key) ??
        (await changedSince(
          desk.services.repository,
          { decided: commit, head, base: await branch.targetTip() },
          covers,
        ));
      desk.comparisons.set(key, changed);
      if (changed.length > 0) stale.push({ visit, changed });
    }
  }
  return stale;
}
