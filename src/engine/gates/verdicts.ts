import { allSteps, type Workflow } from "../../workflow/model.js";
import { isRejection } from "../decide.js";
import { isSuperseded, type RunState, type Visit } from "../state.js";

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
  return judgements(state).map((visit) => {
    // GitHub ignores the case of a check's name.
    const [id, key] = [visit.stepId.toLowerCase(), visit.key.toLowerCase()];
    if (!owners.has(id)) owners.set(id, key);
    return [visit, owners.get(id) === key ? visit.stepId : visit.key.replaceAll(":", "/")];
  });
}

export function lastGate(state: RunState): Visit | undefined {
  return judgements(state).findLast(({ request }) => request?.kind === "gate");
}

/** Failed checks. No approval passes over one; only an override after it does. */
export function failedChecks(state: RunState): Visit[] {
  const all = judgements(state);
  return all.filter(
    (visit) =>
      visit.result?.status === "failed" &&
      !all.some((gate) => follows(gate, visit) && gate.decision?.via === "override"),
  );
}

/** Rejections by a reviewing agent that no person has since decided to accept. */
export function standingRejections(state: RunState): Visit[] {
  const all = judgements(state);
  const isRejected = ({ stepType, result }: Visit): boolean => stepType !== "gate" && result?.verdict === "rejected";
  return all.filter(
    (visit) => isRejected(visit) && !all.some((gate) => follows(gate, visit) && gate.decision?.by.length),
  );
}

/** Checks that failed, and reviews and gates that said no, whether or not the run was then let past them. */
export function unpassed(state: RunState): Visit[] {
  return judgements(state).filter(({ decision, result }) =>
    decision ? isRejection(decision.choice) : result?.status === "failed" || result?.verdict === "rejected",
  );
}

export function overriddenGates(state: RunState): Visit[] {
  return judgements(state).filter(({ decision }) => decision?.via === "override");
}

function follows(gate: Visit, visit: Visit): boolean {
  return gate.order > visit.order && gate.result !== undefined;
}
