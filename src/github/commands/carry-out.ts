import { type CommandPlan, planCommand, type RunCommand } from "../../engine/commands.js";
import type { Current, Desk } from "../thread/desk.js";
import { type Response, refuseNow } from "./input.js";

/** What a command comes to for the thread's run, or the refusal to send. Nothing is recorded. */
export function planFor(
  desk: Desk,
  command: RunCommand,
  ...by: [string, ...string[]]
): CommandPlan | Extract<Response, { refused: unknown }> {
  const { current } = desk;
  const plan =
    current && planCommand(current.run.state, current.bundle.root, command, { by, commit: current.branch.shown });
  if (!plan) return refuseNow(desk);
  return "problem" in plan ? { refused: plan.problem } : plan;
}

export function recordPlan({ current }: Desk, { events }: CommandPlan): void {
  for (const event of events) (current as Current).run.record(event);
}

/** For a command that no gate's rules bear on. */
export function carryOut(desk: Desk, command: RunCommand, by: string, response: Response): Response {
  const plan = planFor(desk, command, by);
  if ("refused" in plan) return plan;
  recordPlan(desk, plan);
  return response;
}
