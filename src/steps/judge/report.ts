import { failed, type Outcome } from "../../engine/performer.js";
import { shortfalls } from "../../judge/agenda.js";
import { describeOffence } from "../../judge/audit.js";
import { isCaseOf } from "../../judge/examiner.js";
import { suiteSubject, testsOf } from "../../judge/green.js";
import { regressions } from "../../judge/regressions.js";
import { attemptSince } from "./attempt.js";
import { laterOffencesIn, testVerdict } from "./green.js";
import { asOutput, finished, latestOutput } from "./outputs.js";
import type { Sitting } from "./sitting.js";

/** The verdict on the whole change. It goes stale with any later commit, and is then given again. */
export async function conclude(sitting: Sitting): Promise<Outcome> {
  const { standing, scope, head } = sitting;
  const faults = [...shortfalls(standing, scope), ...(await faultsAtHead(sitting))];
  const tasks = [...standing.tasks.values()].map(({ id, label }) => ({ id, label }));
  const more = { commit: head, covers: "diff", report: await sitting.report() } as const;
  if (faults.length === 0) return finished({ tasks }, more);
  const problem = {
    code: "judge.not-shown",
    message: "The evidence does not hold for the whole of the work.",
    detail: faults.join("\n"),
    next: "Mend that yourself and try again, or use the `judge` action to have it tested and built again.",
  };
  return failed(problem, asOutput({ tasks }), more);
}

async function faultsAtHead(sitting: Sitting): Promise<string[]> {
  const { examiner, git, head, settings, standing, turn } = sitting;
  const green = [...standing.criteria.values()]
    .filter(({ state }) => state === "green" || state === "held")
    .map(({ id }) => id);
  // Another agent may have worked since the last tick, for example on a reviewer's findings.
  const since = await attemptSince(sitting, latestOutput(turn.run.state, "judge-next").mark);
  const offences = await laterOffencesIn(sitting, since.changes);
  if (offences.length > 0) return offences.map(describeOffence);
  // A later task could have hollowed out an earlier one's code in a way that the visible tests do not show.
  const { faults } = await testVerdict(sitting, { commits: [], changes: [] }, green, false);
  if (faults.length > 0) return faults;
  const now = await suiteSubject(examiner, standing, { commit: head, tree: head });
  const start = (await git.resolve(`${settings.commit}^{commit}`)) ?? head;
  const before = await suiteSubject(examiner, standing, { commit: start, tree: start });
  const { cases } = await examiner.suite(now);
  const lapsed = testsOf(standing, green).filter(
    (test) => cases?.find((each) => isCaseOf(test, each))?.status !== "passed",
  );
  if (cases && lapsed.length > 0) return lapsed.map(({ id }) => `The test of criterion ${id} no longer passes.`);
  return (await regressions(examiner, { before, now, mayVanish: true })).faults;
}
