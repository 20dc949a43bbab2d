import type { Outcome } from "../../../engine/performer.js";
import type { StepRunner } from "../../../steps/host.js";
import type { Step } from "../../../workflow/model.js";
import { type JudgeContext, withJudgeContext } from "./context.js";
import { recordDecision } from "./decision.js";
import { judgeAttempt } from "./green.js";
import { planNext } from "./next.js";
import { judgeTests } from "./red.js";
import { judgeWholeChange } from "./report.js";
import { tickTasks } from "./tick.js";

// The judge's steps load together, on first use: a run that needs one needs them all.

export { runJudgeSpec } from "./spec.js";
export const runJudgeNext = makeRunner((_, judge) => planNext(judge));
export const runJudgeRed = makeRunner(judgeTests);
export const runJudgeGreen = makeRunner(judgeAttempt);
export const runJudgeTick = makeRunner((_, judge) => tickTasks(judge));
export const runJudgeDecision = makeRunner(recordDecision);
export const runJudgeReport = makeRunner((_, judge) => judgeWholeChange(judge));

function makeRunner<S extends Step>(work: (step: S, judge: JudgeContext) => Promise<Outcome>): StepRunner<S> {
  return (step, context, host) => withJudgeContext(context, host, (judge) => work(step, judge));
}
