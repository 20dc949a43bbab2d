import { allSteps, type Covers, isAgentType, type Workflow } from "../../workflow/model.js";
import { approvingOption, isRejection } from "../decide.js";
import type { StepResult } from "../events.js";
import { enclosingItems, isStepVisit, isSuperseded, type RunState, type Visit } from "../state.js";

/** Gates, reviews and steps that declare `covers`: the visits whose results the roll-up rests on. */
export function judgements(state: RunState): Visit[] {
  return [...state.visits.values()].filter((visit) => {
    const result = visit.result ?? visit.stale?.result;
    const judges = visit.stepType === "gate" || result?.covers !== undefined || result?.verdict !== undefined;
    return judges && visit.result?.status !== "skipped" && !isSuperseded(state, visit.path);
  });
}

/**
 * Each judgement with the name of its check: the step's id. Where the run's own workflow or an earlier call has that
 * id already, a called step is named by its calls too, as in `release/review`.
 */
export function nameJudgements(state: RunState, root: Workflow): [Visit, string][] {
  const owners = new Map([...allSteps(root.steps)].map(({ id }) => [id.toLowerCase(), id.toLowerCase()]));
  const shown = new Set([...judgements(state), ...reviews(state).map(({ visit }) => visit)]);
  return [...shown].map((visit) => {
    // GitHub ignores the case of a check's name.
    const [id, key] = [visit.stepId.toLowerCase(), visit.key.toLowerCase()];
    if (!owners.has(id)) owners.set(id, key);
    return [visit, owners.get(id) === key ? visit.stepId : visit.key.replaceAll(":", "/")];
  });
}

export function lastGate(state: RunState): Visit | undefined {
  return judgements(state).findLast(({ request }) => request?.kind === "gate");
}

/** Whether a program gave the result. It then holds for the very files that the program ran on, and for no others. */
export function isProgramResult({ stepType, result }: Visit): boolean {
  return stepType !== "gate" && !isAgentType(stepType) && result?.verdict === undefined;
}

export interface GivenReview {
  visit: Visit;
  /** The visit's own result, or the step's last one if it was skipped this time. */
  result: StepResult;
}

/** The latest verdict of each step that is not a gate. */
export function reviews(state: RunState): GivenReview[] {
  return [...state.visits.values()].flatMap((visit) => {
    if (visit.stepType === "gate" || !isStepVisit(visit)) return [];
    // A fan-out's items share one last result, which may be another item's.
    const keepsLast = visit.result?.status === "skipped" && enclosingItems(state, visit.path).length === 0;
    const result = keepsLast ? state.lastResults.get(visit.key)?.result : visit.result;
    return result?.verdict !== undefined && !isSuperseded(state, visit.path) ? { visit, result } : [];
  });
}

export type UnrenewedReview = GivenReview & { commit: string };

/** Verdicts that no change has given again: the step has no `covers`, or was skipped this time. */
export function unrenewedReviews(state: RunState): UnrenewedReview[] {
  return reviews(state).flatMap(({ visit, result }) => {
    const { commit } = result;
    const isRenewed = visit.result?.covers !== undefined;
    return !isRenewed && commit ? { visit, result, commit } : [];
  });
}

/** Whether the branch has moved since such a verdict, even if only by a clean merge. */
export function hasMovedSinceReview(state: RunState, head: string | undefined): boolean {
  return head !== undefined && unrenewedReviews(state).some(({ commit }) => commit !== head);
}

/** Whether a check failed only in ways that its base does too. */
export function isInherited({ result }: Visit): boolean {
  return result?.findings?.inherited !== undefined;
}

/** Failed checks that nobody has let through. An approval does that for the base's failures, and an override for any. */
export function failedChecks(state: RunState): Visit[] {
  return judgements(state).filter(
    (visit) =>
      visit.result?.status === "failed" &&
      !acceptances(state, visit).some(({ decision }) => isInherited(visit) || decision?.via === "override"),
  );
}

/** The failed checks that no approval passes over. */
export function blockingChecks(state: RunState): Visit[] {
  return failedChecks(state).filter((visit) => !isInherited(visit));
}

/** Rejections that no person has since decided to accept: a reviewing agent's, or a person's of the whole change. */
export function standingRejections(state: RunState): Visit[] {
  const byAgents = reviews(state).flatMap(({ visit, result }) => (result.verdict === "rejected" ? visit : []));
  const byPeople = judgements(state).filter((gate) => isRejectedGate(gate) && gate.result?.covers === "diff");
  return [...byAgents, ...byPeople].filter((visit) => acceptances(state, visit).length === 0);
}

export function isRejectedGate({ decision }: Visit): boolean {
  return decision !== undefined && isRejection(decision.choice);
}

/** Steps that failed, and reviews and gates that said no, whether or not the run was then let past them. */
export function unpassed(state: RunState): Visit[] {
  const rejected = new Set(reviews(state).flatMap(({ visit, result }) => (result.verdict === "rejected" ? visit : [])));
  return [...state.visits.values()].filter((visit) => {
    const failed = visit.result?.status === "failed" || visit.result?.unmet;
    return (failed || rejected.has(visit) || isRejectedGate(visit)) && !isSuperseded(state, visit.path);
  });
}

export function overriddenGates(state: RunState): Visit[] {
  return judgements(state).filter(({ decision }) => decision?.via === "override");
}

/**
 * Whether a gate puts an earlier result to people. A gate on the whole change always does. Any other does only if it is
 * the next one, and is not about a few files when the result is about them all.
 */
export function isAbout(state: RunState, gate: Visit, visit: Visit): boolean {
  const covers = coversOf(gate);
  if (gate.order <= visit.order) return false;
  if (covers === "diff") return true;
  if (covers !== undefined && visit.result?.covers === "diff") return false;
  const next = judgements(state).find(({ stepType, order }) => stepType === "gate" && order > visit.order);
  return next?.path === gate.path;
}

function coversOf({ request, result }: Visit): Covers<string> | undefined {
  return request?.kind === "gate" ? request.covers : result?.covers;
}

/** The gates at which people saw this very result and let the work through. */
function acceptances(state: RunState, visit: Visit): Visit[] {
  return judgements(state).filter((gate) => {
    // A step that was done again keeps its place before the gates that followed it, so only the times tell.
    const cameLater = gate.result !== undefined && (gate.endedAt ?? "") >= (visit.inheritedAt ?? visit.endedAt ?? "");
    return isApproval(gate) && cameLater && isAbout(state, gate, visit);
  });
}

function isApproval({ request, decision }: Visit): boolean {
  if (request?.kind !== "gate" || !decision?.by.length) return false;
  return decision.via === "override" || decision.choice === approvingOption(request.options);
}
