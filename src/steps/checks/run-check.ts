import type { Outcome, VisitContext } from "../../engine/performer.js";
import type { ProgramResult, ShellProgram } from "../../runtime/process/box.js";
import type { StepHost } from "../host.js";
import { type FileRules, inSetUpWorkspace, type StepWorkspace } from "../in-workspace.js";
import { examine } from "./examine.js";
import { addCheckOutput, applyFindings } from "./outcome.js";
import { CheckTrials, type FirstTry, readTry } from "./trials.js";

interface Script {
  toProgram(stepWorkspace: StepWorkspace): ShellProgram;
  toOutcome(ran: ProgramResult): Outcome;
}

/** Runs the project's test command, and after a failure finds out whose that is. */
export async function runCheck(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  { toProgram, toOutcome }: Script,
): Promise<Outcome> {
  let first: FirstTry | undefined;
  let isComplete = false;
  const outcome = await inSetUpWorkspace(step, context, host, async (stepWorkspace) => {
    const program = toProgram(stepWorkspace);
    first = { program, ran: await host.box.shell(program), command: host.config.test.trim() };
    // In a person's folder, what a second try writes must be seen as this step's. A clone must first be given back.
    isComplete = !program.disposable;
    return isComplete ? completeCheck(toOutcome(first.ran), first, context, host, toOutcome) : toOutcome(first.ran);
  });
  return isComplete ? outcome : completeCheck(outcome, first, context, host, toOutcome);
}

/** `first` is absent when set-up failed. */
async function completeCheck(
  outcome: Outcome,
  first: FirstTry | undefined,
  context: VisitContext,
  host: StepHost,
  toOutcome: (ran: ProgramResult) => Outcome,
): Promise<Outcome> {
  if (outcome.kind !== "finished" || context.signal.aborted) return outcome;
  const { result } = outcome;
  const { problem, commit } = result;
  if (!problem) return { ...outcome, result: addCheckOutput(result, false, "The checks passed.") };
  if (!first || !["shell.failed", "shell.timeout"].includes(problem.code)) {
    const report = [problem.message, problem.detail].filter(Boolean).join("\n");
    return { ...outcome, result: addCheckOutput(result, true, report) };
  }

  const clones = await host.freshClones();
  const work = clones && commit ? { clones, commit } : undefined;
  const base = await host.findBase(context, work?.commit);
  const trials = new CheckTrials(first, context, host, { work, base });
  const found = await examine(readTry(first), trials);
  const last = toOutcome(trials.last) as typeof outcome;
  const notes = [...(last.result.notes ?? []), ...(trials.baseProblem ? [trials.baseProblem] : [])];
  const lastResult = { ...result, ...last.result, problem: last.result.problem ?? problem, notes };
  return { ...outcome, result: applyFindings(lastResult, found, context, base?.commit) };
}
