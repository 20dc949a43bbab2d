import { CONFIG_PATH } from "../../config/config.js";
import { WAITING_FOR_CI } from "../../engine/ci-wait.js";
import type { Finding, Outcome, VisitContext } from "../../engine/performer.js";
import { ProblemError } from "../../problem.js";
import type { WorkTree } from "../../runtime/git/work-tree.js";
import type { WorkBase } from "../../workflow/model.js";
import { mapping } from "../../workflow/value.js";
import { coverageOf } from "../covers.js";
import type { StepHost } from "../host.js";
import type { Comparison } from "./compare.js";
import { addCheckOutput, applyFindings } from "./outcome.js";

/** What the project's CI came to on one commit. */
export interface CiResult extends Comparison {
  passed: string[];
  skipped: string[];
  /** Of the checks that failed. */
  log: string;
  /** The commit that failures were compared with. */
  base?: string;
}

/** Undefined until CI has ended on the commit. */
export type ReadCi = (commit: string) => Promise<CiResult | undefined>;

/** Takes CI's result for the head as the step's. Without one the run pauses, and the job's save pushes the commit. */
export async function checkByCi(
  step: Pick<WorkBase, "id" | "covers">,
  context: VisitContext,
  host: StepHost,
  readCi: ReadCi,
): Promise<Outcome> {
  if (context.isolation.length > 0) {
    throw new ProblemError({
      code: "checks.nothing-for-ci",
      message: `Step "${step.id}" is in an isolated item, whose work is on no branch, so CI cannot run on it.`,
      next: `Move the step after the fan-out, or take \`checks: ci\` out of ${CONFIG_PATH}.`,
    });
  }
  const commit = ((await host.workspace()) as WorkTree).head as string;
  const ci = await readCi(commit);
  if (context.run.state.ciCommit !== commit) context.run.record({ type: "sent-to-ci", commit });
  if (!ci) return { kind: "paused", problem: WAITING_FOR_CI };

  const isPassed = ci.added.length + ci.old.length === 0;
  const result: Finding = {
    status: "completed",
    output: mapping({ exit_code: isPassed ? 0n : 1n, stdout: ci.log, stderr: "" }),
    commit,
    covers: coverageOf(step.covers, context.scope),
    byCi: true,
    notes: ci.skipped.length > 0 ? [`CI skipped ${ci.skipped.join(", ")}.`] : [],
  };
  if (isPassed)
    return {
      kind: "finished",
      result: addCheckOutput(result, false, `The project's CI passed: ${ci.passed.join(", ")}.`),
    };
  const problem = { code: "checks.ci-failed", message: "The project's CI failed.", next: "Fix what made it fail." };
  return { kind: "finished", result: applyFindings({ ...result, problem }, { ...ci, flaky: [] }, context, ci.base) };
}
