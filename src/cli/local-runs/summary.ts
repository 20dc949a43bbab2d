import { currentVisit, type RunState, type Visit } from "../../engine/state.js";
import { fullLabel } from "../../engine/step-keys.js";
import { decodeMapping, isList, isMapping, type Mapping } from "../../workflow/value.js";

/** Spec Kit's statuses. */
export type Status = "running" | "paused" | "completed" | "failed" | "aborted";

/** Where a run stands, in Spec Kit's words. */
export interface Position {
  status: Status;
  current_step_id: string | null;
  current_step_index: number;
  error?: string;
}

/** Reads a run's state as Spec Kit would report it. */
export class Summary {
  readonly workflowId: string;
  readonly document: Mapping;
  private readonly indexes = new Map<unknown, number>();

  constructor(readonly state: RunState) {
    const { id, document } = state.start.workflow.root;
    this.workflowId = id;
    this.document = decodeMapping(document);
    const steps = this.document.get("steps");
    for (const step of isList(steps) ? steps : [])
      if (isMapping(step)) this.indexes.set(step.get("id"), this.indexes.size);
  }

  position(): Position {
    const { stop } = this.state;
    const visit = currentVisit(this.state);
    const status =
      stop?.status === "waiting" ? "paused" : stop?.status === "cancelled" ? "aborted" : (stop?.status ?? "running");
    return {
      status,
      current_step_id: visit?.label ?? null,
      current_step_index: this.indexes.get(visit?.path.split(":", 1)[0]) ?? 0,
      ...(stop && "problem" in stop && status !== "paused" && { error: stop.problem.message }),
    };
  }
}

/** Undefined while the step is at work. */
export function stepStatus({ result, request }: Visit): string | undefined {
  if (!result) return request && "paused";
  return result.status === "aborted" ? "failed" : result.status;
}

/**
 * The ids under which Spec Kit lists a visit: from its second round, a loop's step has its plain id as well. A called
 * workflow's steps are listed behind the step that called it, so that they hide none of the caller's.
 */
export function listedIds(state: RunState, { path, label, stepId, caller }: Visit): string[] {
  const inRound = label !== stepId && state.visits.get(path.slice(0, -stepId.length - 1))?.stepType === "round";
  const prefix = caller ? `${fullLabel(caller)}:` : "";
  return inRound ? [prefix + label, prefix + stepId] : [prefix + label];
}
