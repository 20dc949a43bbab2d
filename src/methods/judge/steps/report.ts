import { failed, type Outcome } from "../../../engine/performer.js";
import { shortfalls } from "../agenda.js";
import { describeOffence } from "../audit.js";
import { isCaseOf } from "../examiner.js";
import { type GreenVerdict, suiteSubject, testsOf } from "../green.js";
import { regressions } from "../regressions.js";
import { attemptSince } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { laterOffencesIn, testVerdict } from "./green.js";
import { asOutput, finished, latestOutput } from "./outputs.js";

/** The verdict on the whole change. It goes stale with any later commit, and is then given again. */
export async function conclude(judge: JudgeContext): Promise<Outcome> {
  const { standing, scope, evidence } = judge;
  const { faults: found, failing = [] } = await verdictAtHead(judge);
  const faults = [...shortfalls(standing, scope), ...found];
  for (const entry of failing.flatMap((id) => evidence.criteria[id] ?? [])) entry.green = undefined;
  if (failing.length > 0) await judge.save(`Withdraw the evidence for ${failing.join(", ")}`);
  const tasks = [...(await judge.standingNow()).tasks.values()].map(({ id, label }) => ({ id, label }));
  const more = { commit: judge.head, covers: "diff", report: await judge.report() } as const;
  if (faults.length === 0) return finished({ tasks }, more);
  const problem = {
    code: "judge.not-shown",
    message: "The evidence does not hold for the whole of the work.",
    // Each fault begins at the margin, which is how annotations tell one from the next.
    detail: faults.map((fault) => fault.replaceAll("\n", "\n  ")).join("\n"),
    next: "Use the `judge` action to have what is open or stale tested and built again. Anything else is yours to mend.",
  };
  return failed(problem, asOutput({ tasks }), more);
}

async function verdictAtHead(judge: JudgeContext): Promise<Pick<GreenVerdict, "faults" | "failing">> {
  const { examiner, git, head, settings, standing, context } = judge;
  const green = [...standing.criteria.values()]
    .filter(({ state }) => state === "green" || state === "held")
    .map(({ id }) => id);
  // Another agent may have worked since the last tick, for example on a reviewer's findings.
  const since = await attemptSince(judge, latestOutput(context.run.state, "judge-next").mark);
  const offences = await laterOffencesIn(judge, since.changes);
  if (offences.length > 0) return { faults: offences.map(describeOffence) };
  // A later task could have hollowed out an earlier one's code in a way that the visible tests do not show.
  const verdictOn = (ids: readonly string[]): Promise<GreenVerdict> =>
    testVerdict(judge, { commits: [], changes: [] }, ids, false);
  const { faults, failing = [] } = await verdictOn(green);
  if (faults.length > 0) {
    // A verdict stops at the first check that fails, so the other criteria may not have met their held-back tests yet.
    const rest = await verdictOn(green.filter((id) => !failing.includes(id)));
    return { faults: [...faults, ...rest.faults], failing: [...failing, ...(rest.failing ?? [])] };
  }
  const now = await suiteSubject(examiner, standing, { commit: head, tree: head });
  const start = (await git.resolve(`${settings.commit}^{commit}`)) ?? head;
  const before = await suiteSubject(examiner, standing, { commit: start, tree: start });
  const { cases } = await examiner.suite(now);
  const lapsed = testsOf(standing, green)
    .filter((test) => cases?.find((each) => isCaseOf(test, each))?.status !== "passed")
    .map(({ id }) => id);
  if (cases && lapsed.length > 0)
    return { faults: lapsed.map((id) => `The test of criterion ${id} no longer passes.`), failing: lapsed };
  return regressions(examiner, { before, now, mayVanish: true });
}
