import { failed, type Outcome } from "../../../engine/performer.js";
import { nextByAction } from "../../../problem.js";
import { describeViolation } from "../audit.js";
import { type GreenVerdict, listTests, prepareSuiteVersion } from "../green.js";
import { findRegressions } from "../regressions.js";
import { isCaseOf } from "../test-runner.js";
import { listUnfinishedWork } from "../work-plan.js";
import { findAttemptSince } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { DESIGN_CHANGED, hasDesignChanged } from "./design-change.js";
import { findLaterViolations, testAttempt } from "./green.js";
import { asOutput, completeWith, getLatestOutput } from "./outputs.js";

/** The verdict on the whole change. It goes stale with any later commit, and is then given again. */
export async function judgeWholeChange(judge: JudgeContext): Promise<Outcome> {
  const { specStatus, scope, evidence } = judge;
  const { faults: found, failing = [] } = await judgeHead(judge);
  const faults = [
    ...listUnfinishedWork(specStatus, scope),
    ...(hasDesignChanged(judge) ? [DESIGN_CHANGED] : []),
    ...found,
  ];
  for (const entry of failing.flatMap((id) => evidence.criteria[id] ?? [])) entry.green = undefined;
  if (failing.length > 0) await judge.save(`Withdraw the evidence for ${failing.join(", ")}`);
  const tasks = [...(await judge.readCurrentStatus()).tasks.values()].map(({ id, label }) => ({ id, label }));
  const more = { commit: judge.head, covers: "diff", report: await judge.report() } as const;
  if (faults.length === 0) return completeWith({ tasks }, more);
  const problem = {
    code: "judge.not-shown",
    message: "The tests do not show that all of the work is done.",
    detail: faults.map((fault) => fault.replaceAll("\n", "\n  ")).join("\n"),
    ...nextByAction(
      "Use ",
      "judge",
      " to have what is open or out of date tested and built again. Anything else you must fix yourself.",
    ),
  };
  const marked = faults.map((text) => ({ title: "The evidence does not hold", text }));
  return failed(problem, asOutput({ tasks }), { ...more, faults: marked });
}

async function judgeHead(judge: JudgeContext): Promise<Pick<GreenVerdict, "faults" | "failing">> {
  const { testRunner, git, head, settings, specStatus, context } = judge;
  const green = [...specStatus.criteria.values()]
    .filter(({ state }) => state === "green" || state === "held")
    .map(({ id }) => id);
  // Another agent may have worked since the last tick, for example on a reviewer's findings.
  const since = await findAttemptSince(judge, getLatestOutput(context.run.state, "judge-next").mark);
  const violations = await findLaterViolations(judge, since.changes);
  if (violations.length > 0) return { faults: violations.map(describeViolation) };
  // A later task could have broken an earlier one's code in a way that the visible tests do not show.
  const verdictOn = (ids: readonly string[]): Promise<GreenVerdict> =>
    testAttempt(judge, { commits: [], changes: [], pathPrefix: "" }, ids, false);
  const { faults, failing = [] } = await verdictOn(green);
  if (faults.length > 0) {
    // A verdict stops at the first check that fails, so the other criteria may not have met their held-back tests yet.
    const rest = await verdictOn(green.filter((id) => !failing.includes(id)));
    return { faults: [...faults, ...rest.faults], failing: [...failing, ...(rest.failing ?? [])] };
  }
  const now = await prepareSuiteVersion(testRunner, specStatus, { commit: head, tree: head });
  const start = (await git.resolve(`${settings.commit}^{commit}`)) ?? head;
  const before = await prepareSuiteVersion(testRunner, specStatus, { commit: start, tree: start });
  const { cases } = await testRunner.runSuite(now);
  const lapsed = listTests(specStatus, green)
    .filter((test) => cases?.find((each) => isCaseOf(test, each))?.status !== "passed")
    .map(({ id }) => id);
  if (cases && lapsed.length > 0)
    return { faults: lapsed.map((id) => `The test of criterion ${id} no longer passes.`), failing: lapsed };
  return findRegressions(testRunner, { before, now, mayVanish: true });
}
