import { type CommandPlan, planCommand, type RunCommand } from "../engine/commands.js";
import { waitingGateOf } from "../engine/gates/resolve.js";
import { hasEnded, type RunState } from "../engine/state.js";
import { fullLabel } from "../engine/step-keys.js";
import { ProblemError } from "../problem.js";
import type { Workflow } from "../workflow/model.js";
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

/** `named` is the gate that the sender believes to be waiting. */
export function refuseIfOtherGate(state: RunState, named: string | undefined): void {
  if (named === undefined) return;
  const gate = waitingGateOf(state);
  if (!gate) throw notWaiting(state, "at a gate");
  if (named === gate.label || named === fullLabel(gate)) return;
  const { runId } = state.start;
  const message = `Run ${runId} waits at "${fullLabel(gate)}", not at "${named}". Nothing was decided.`;
  throw new ProblemError({ code: "gate.not-this-one", message, next: `Look at \`towpath status ${runId}\`.` });
}

/** What a command of the person at this computer comes to. Throws a ProblemError when it is refused. */
export function planLocally(state: RunState, workflow: Workflow, command: RunCommand, cli: CliContext): CommandPlan {
  const plan = planCommand(state, workflow, command, { by: [personAt(cli)] });
  if (!plan) throw notWaiting(state, command.kind === "answer" ? "for answers" : "at a gate");
  if ("problem" in plan) throw new ProblemError(plan.problem);
  if (plan.action?.restore) {
    const message = "A reset takes back commits, and a run in your own folder makes none.";
    throw new ProblemError({ code: "action.not-here", message, next: "Undo the files with git, and start a new run." });
  }
  return plan;
}

function notWaiting({ start: { runId } }: RunState, where: string): ProblemError {
  const next = `Look at \`towpath status ${runId}\`.`;
  return new ProblemError({ code: "run.not-waiting", message: `Run ${runId} is not waiting ${where}.`, next });
}
