import { listAccounts } from "../accounts.js";
import type { StepResult } from "../events.js";
import { enclosingItems, type RunState, type Visit } from "../state.js";

/**
 * The step's last result, if an agent's turn since then has changed nothing. It may stand for this visit once its
 * commit is found to be the present one. `inputs` is the digest of all that the step is given beside the files.
 */
export function findReusable(state: RunState, visit: Visit, inputs: string): StepResult | undefined {
  const last = state.lastResults.get(visit.key);
  // A visit that was reopened or is tried again is meant to do its work. A fan-out's items share one last result.
  if (!last || visit.stale || visit.result || visit.work || state.goals.has(visit.key)) return undefined;
  if ([last.path, visit.path].some((path) => enclosingItems(state, path).length > 0)) return undefined;
  const { result, visit: earlier } = last;
  if (result.inputs !== inputs) return undefined;

  const since = earlier.endedAfter ?? 0;
  const turns = listAccounts(state, since);
  // With no turn after a person's action, the action has asked for this very step.
  if (!turns.some(({ unchanged, after }) => unchanged && after > (state.actedAfter ?? 0))) return undefined;
  if (result.status === "completed" && result.verdict !== "rejected") return result;

  // What a person says may settle a finding or explain a failure. What an agent says in its own defence is left to people.
  const hasNewWords =
    state.remarks.some(({ after }) => after > since) ||
    turns.some(({ requestedBy, visit }) => requestedBy || visit.exchanges || visit.work?.heard?.length);
  // Any other failure, such as one of set-up, may be a passing one.
  const isAboutTheWork = result.verdict !== undefined || result.findings !== undefined;
  return isAboutTheWork && !hasNewWords ? result : undefined;
}
