import type { Lane } from "../../workflow/board.js";
import type { Workflow } from "../../workflow/model.js";
import { type Intent, isRejection, type Resolution, resolveIntent } from "../decide.js";
import type { GateRequest } from "../events.js";
import { awaited, type RunState, type Visit } from "../state.js";
import { blockingChecks } from "./verdicts.js";

export type WaitingGate = Visit & { request: GateRequest; asking: number };

export function waitingGateOf(state: RunState): WaitingGate | undefined {
  const visit = awaited(state);
  return visit?.request.kind === "gate" ? (visit as WaitingGate) : undefined;
}

/** The decisions that the lane of a waiting gate does not offer. */
export function withheldAt(workflow: Workflow, gate: Visit): Lane["without"] {
  return workflow.board.lanes.get(gate.lane?.id ?? "")?.without ?? [];
}

/** Whether a choice lets the work through, as opposed to ending the run or sending the work back. */
export function passes(resolution: Resolution): resolution is { choice: string } {
  return "choice" in resolution && !isRejection(resolution.choice) && resolution.choice.toLowerCase() !== "revise";
}

/** What a decision comes to at a waiting gate, given its lane and the checks before it. */
export function resolveAt(state: RunState, workflow: Workflow, gate: Visit, intent: Intent, text: string): Resolution {
  const request = gate.request as GateRequest;
  const resolution = resolveIntent(request, intent, text);
  if (withheldAt(workflow, gate).includes("choice" in resolution || intent.verb === "approve" ? "approve" : "revise")) {
    const next = "The run's status says what you can do.";
    return { problem: { code: "action.not-offered", message: "That cannot be done at this stage of the work.", next } };
  }
  const failing = passes(resolution) && request.covers === "diff" ? blockingChecks(state) : [];
  if (failing.length === 0) return resolution;
  const names = failing.map(({ name, stepId }) => `"${name ?? stepId}"`).join(" and ");
  const message = `${names} failed, so this cannot be approved yet.`;
  const isRevisable = request.rework !== undefined && !withheldAt(workflow, gate).includes("revise");
  const next = `Fix the cause${isRevisable ? " yourself or have the agent revise" : ""}. A retry runs the check again.`;
  return { problem: { code: "gate.checks-failing", message, next } };
}
