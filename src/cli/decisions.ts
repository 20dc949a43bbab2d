import type { Request } from "../engine/events.js";
import { awaited, hasEnded, type RunState, type Visit } from "../engine/state.js";
import { ProblemError } from "../problem.js";
import type { CliContext } from "./context.js";

export function personAt({ env }: CliContext): string {
  return env.USER ?? env.USERNAME ?? "local";
}

/**
 * A command speaks about the run as it stood when the command was given. If another process has moved the run since,
 * the command would land on something that its sender never saw, such as the next gate.
 */
export function refuseIfMoved(state: RunState, { began }: CliContext): void {
  const moved = Date.parse(state.updatedAt);
  // A time in the future comes from another clock, not from a rival.
  if (moved <= began || moved > Date.now()) return;
  throw new ProblemError({
    code: "run.moved",
    message: `Another command moved run ${state.start.runId} on while this one was starting. Nothing was changed.`,
    next: `Look at \`towpath status ${state.start.runId}\`.`,
  });
}

export function refuseIfEnded(state: RunState): void {
  if (!hasEnded(state)) return;
  throw new ProblemError({
    code: "run.ended",
    message: `Run ${state.start.runId} has ended: it was ${state.stop?.status}.`,
    next: "Start a new run.",
  });
}

/** The visit that waits for this kind of reply. `named` is the step that the sender believes it is. */
export function waitingFor<Kind extends Request["kind"]>(
  state: RunState,
  kind: Kind,
  named?: string,
): Visit & { request: Extract<Request, { kind: Kind }> } {
  const visit = awaited(state);
  const { runId } = state.start;
  const next = `Look at \`towpath status ${runId}\`.`;
  if (visit?.request.kind !== kind) {
    const message = `Run ${runId} is not waiting ${kind === "gate" ? "at a gate" : "for answers"}.`;
    throw new ProblemError({ code: "run.not-waiting", message, next });
  }
  if (named !== undefined && named !== visit.label) {
    const message = `Run ${runId} waits at "${visit.label}", not at "${named}". Nothing was decided.`;
    throw new ProblemError({ code: "gate.not-this-one", message, next });
  }
  return visit as Visit & { request: Extract<Request, { kind: Kind }> };
}
