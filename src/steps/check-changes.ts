import type { Outcome } from "../engine/performer.js";
import { ProblemError } from "../problem.js";
import type { Change, Edit } from "../runtime/git/workspace.js";
import { isAgentType } from "../workflow/model.js";
import { createChangeRules } from "./change-rules.js";
import { coverageOf } from "./covers.js";
import { findLastWork } from "./history.js";
import type { StepRun, StepWorkspace } from "./in-workspace.js";
import { StepCommit } from "./step-commit.js";

export async function runAndCheckChanges({
  step,
  context,
  host,
  workspace,
  program,
  work,
  setUpDependsOn,
}: StepRun): Promise<Outcome> {
  let edit: Edit;
  try {
    edit = await workspace.begin();
  } catch (error) {
    return pauseFor(error, `The files could not be read before step "${step.id}".`);
  }
  const rules = createChangeRules(step, context, edit);
  const stepCommit = new StepCommit({ step, context, host, edit, rules, commits: workspace.commits, setUpDependsOn });
  const stepWorkspace: StepWorkspace = {
    program,
    faults: async () => [...rules.faults(await stepCommit.look()), ...(await stepCommit.listWarnings())],
    needsFiles: rules.missing([]).length > 0,
    lacksFiles: async () => rules.missing(await stepCommit.look()).length > 0,
    remember: {},
  };
  let outcome: Outcome;
  try {
    outcome = await work(stepWorkspace);
  } catch (error) {
    // The first error is the one to report.
    await stepCommit.finish(stepWorkspace, () => false).catch(() => {});
    throw error;
  }

  const isCompleted = outcome.kind === "finished" && outcome.result.status === "completed";
  let changes: Change[];
  let commit: string | undefined;
  let faults: string[] = [];
  try {
    ({ changes, commit } = await stepCommit.finish(stepWorkspace, (found) => {
      faults = rules.faults(found);
      return isCompleted && faults.length === 0;
    }));
    if (isAgentType(step.type) && !step.readOnly) await edit.dropIgnored?.();
  } catch (error) {
    const kept = stepCommit.isKept ? "The files that could be read are committed." : "Earlier steps' work is safe.";
    return pauseFor(error, `Step "${step.name ?? step.id}" ran, but its changes could not be recorded. ${kept}`);
  }
  if (outcome.kind !== "finished") return outcome;
  const { summary } = stepWorkspace.remember;
  const result = { ...outcome.result, commit, covers: coverageOf(step.covers, context.scope) };
  if (isCompleted && faults.length > 0) {
    const message = `Step "${step.name ?? step.id}" did not leave the right files. ${faults.join(" ")}`;
    const next = "If this keeps happening, make the request clearer or loosen the step's rules.";
    const problem = { code: "step.files", message, next, detail: summary };
    return { ...outcome, result: { ...result, status: "failed", problem, account: undefined } };
  }
  const isIdle = isCompleted && !step.readOnly && changes.length === 0 && !context.visit.work?.changed.length;
  if (isIdle && result.account) result.account = { ...result.account, unchanged: true };
  const isRevision = Boolean(findLastWork(context, step.id)?.changed.length);
  if (isIdle && (step.produces?.length || result.account?.requestedBy))
    result.notes = [...(result.notes ?? []), isRevision ? "Its last round changed nothing." : "It changed nothing."];
  return { ...outcome, result };
}

/** A pause, unlike an exception, is not taken up again by the sweep. */
function pauseFor(error: unknown, message: string): Outcome {
  if (error instanceof ProblemError) throw error;
  const next = "Fix the cause, such as a full disk. The step runs again when the run carries on.";
  const detail = error instanceof Error ? error.message : String(error);
  return { kind: "paused", problem: { code: "commit.failed", message, next, detail } };
}
