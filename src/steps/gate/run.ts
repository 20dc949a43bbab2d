import { isRejection, optionNamed } from "../../engine/decide.js";
import type { GateRequest } from "../../engine/events.js";
import { failedChecks, standingRejections } from "../../engine/gates/verdicts.js";
import { completed, type Outcome, type VisitContext } from "../../engine/performer.js";
import { globFor } from "../../engine/staleness/documents.js";
import { workKeyOf } from "../../engine/staleness/fold-changes.js";
import { isUnmerged } from "../../engine/state.js";
import { type Problem, ProblemError } from "../../problem.js";
import type { WorkTree } from "../../runtime/git/work-tree.js";
import type { GateStep } from "../../workflow/model.js";
import { renderValue } from "../../workflow/render.js";
import { mapping } from "../../workflow/value.js";
import { coverageOf } from "../covers.js";
import type { StepHost, StepRunner } from "../host.js";
import { openWorkspace } from "../in-workspace.js";
import type { Versions } from "../versions.js";

export const runGate: StepRunner<GateStep> = async (step, context, host) => {
  const { versions } = host;
  const { run, visit } = context;
  if (!visit.request && (await holdsEarlierApproval(context, versions)))
    run.record({ type: "upheld", path: visit.path });
  if (!visit.decision) takeVerdict(step, context);
  const asked = visit.request?.kind === "gate" ? visit.request : undefined;
  const request = asked ?? (await noteShown(await noteItem(buildRequest(step, context), context, host), versions));
  const isApproved = visit.decision !== undefined && !isRejection(visit.decision.choice);
  if (asked?.shown && asked.covers && (isApproved || !visit.decision)) {
    // An approval is for what was shown. A new request is a new asking, which the decision does not count for.
    const changed = await versions.changedSince(asked.shown.commit, asked.covers);
    if (changed.length > 0) return { kind: "waiting", request: await noteShown(asked, versions, changed) };
  }
  if (!visit.decision) return { kind: "waiting", request };
  // A request in format 1 has no snapshot, so its approval holds for the files as they are now.
  return buildOutcome(step, context, request.shown ? request : await noteShown(request, versions));
};

/**
 * When the run comes this way again, a gate whose own files are as they were is not asked. After a changed document, that
 * does not go for a gate on the whole change. After a recheck it does, unless the recheck has found something.
 */
async function holdsEarlierApproval({ run: { state }, visit }: VisitContext, versions: Versions): Promise<boolean> {
  const earlier = state.earlierApprovals.size > 0 && state.earlierApprovals.get(workKeyOf(state, visit));
  if (!earlier || earlier.decision.commit === undefined) return false;
  const { covers, showFile } = earlier.request;
  const subject = covers ?? (showFile === undefined ? undefined : [globFor(showFile)]);
  if (earlier.recheck && failedChecks(state).length + standingRejections(state).length > 0) return false;
  if (!earlier.recheck && (subject === undefined || subject === "diff")) return false;
  return (await versions.changedSince(earlier.decision.commit, subject ?? "diff")).length === 0;
}

/** An isolated item's files are not with the rest of the work yet, so people must be shown them where they are. */
async function noteItem(request: GateRequest, context: VisitContext, host: StepHost): Promise<GateRequest> {
  if (context.isolation.length === 0 || !isUnmerged(context.run.state, context.visit.path)) return request;
  const { folder, head, commits } = (await openWorkspace(host, context.isolation)) as WorkTree;
  if (!commits) return { ...request, item: { folder } };
  // A local run's own branch is checked out in a folder that lasts only as long as the command.
  return host.ownBranch ? request : { ...request, item: { commit: head } };
}

const MAX_STORED_NAMES = 100;

async function noteShown(request: GateRequest, versions: Versions, changed?: string[]): Promise<GateRequest> {
  if (!request.covers || !versions.snapshots) return request;
  return {
    ...request,
    shown: { commit: await versions.snapshots.take(), changed: changed?.slice(0, MAX_STORED_NAMES) },
  };
}

function buildRequest(step: GateStep, context: VisitContext): GateRequest {
  return {
    kind: "gate",
    workflow: context.workflow.id,
    message: step.message.render(context.scope),
    options: step.options,
    hints: step.hints,
    onReject: step.onReject,
    verdictInput: step.verdictInput === undefined ? undefined : context.runInput(step.verdictInput),
    showFile: step.showFile?.render(context.scope),
    covers: coverageOf(step.covers, context.scope),
    approvers: step.approvers,
    rework: context.earlier(step.rework),
    ciFixes: step.ciFixes || undefined,
  };
}

function takeVerdict(step: GateStep, context: VisitContext): void {
  const verdict = step.verdictInput === undefined ? undefined : context.verdict(step.verdictInput);
  if (!verdict || verdict.value === null || verdict.value === "") return;
  const choice = typeof verdict.value === "string" ? optionNamed(step.options, verdict.value) : undefined;
  if (choice === undefined) {
    throw new ProblemError({
      code: "gate.bad-verdict",
      message: `The input "${step.verdictInput}" is "${renderValue(verdict.value)}", which is no option of gate "${step.id}".`,
      next: `Set it to one of: ${step.options.join(", ")}.`,
    });
  }
  const decision = { choice, by: [], via: verdict.via };
  context.run.record({ type: "decided", path: context.visit.path, decision, spends: verdict.key });
}

function buildOutcome(step: GateStep, { visit }: VisitContext, request: GateRequest): Outcome {
  const decision = visit.decision as NonNullable<typeof visit.decision>;
  const { choice, by, text, via } = decision;
  // A workflow's default approves whatever is there, so it cannot go stale.
  const commit = via === "default" ? undefined : (request.item?.commit ?? decision.commit ?? request.shown?.commit);
  const output = mapping({
    message: request.message,
    options: step.options,
    on_reject: step.onReject,
    show_file: request.showFile ?? null,
    choice,
    ...(text && { text }),
  });
  if (!isRejection(choice) || step.onReject === "skip") {
    return completed(output, { verdict: choice, commit, covers: request.covers });
  }
  // A new request object is a new asking, so the rejection cannot be mistaken for a decision on it.
  if (step.onReject !== "abort") return { kind: "waiting", request: { ...request } };
  const problem: Problem = {
    code: "gate.rejected",
    message: `"${step.name ?? step.id}" was rejected${by.length > 0 ? ` by ${by.join(", ")}` : ""}, which ends the run.`,
    next: "Start a new run when you are ready.",
    detail: text || undefined,
  };
  const result = { status: "aborted", output: new Map(output).set("aborted", true), verdict: choice, problem } as const;
  return { kind: "finished", result };
}
