import { type CommandPlan, planCommand, type RunCommand } from "../../engine/commands.js";
import type { Problem } from "../../problem.js";
import { withCommandHint } from "../render/revisions.js";
import { type Site, command as spelled } from "../render/view.js";
import type { CurrentRun } from "../thread/current-run.js";
import { type DecideContext, type InputResponse, refuseNow } from "./input.js";

/** The engine knows no interface, so these refusals cannot say what to type instead. */
const OTHER_COMMAND_NEEDED = ["gate.no-such-option", "gate.nothing-to-revise"];

/** What a command comes to for the thread's run, or the refusal to send. Nothing is recorded. */
export function planFor(
  context: Pick<DecideContext, "store" | "reader"> & { input?: { key: string } },
  command: RunCommand,
  ...by: [string, ...string[]]
): CommandPlan | Extract<InputResponse, { refused: unknown }> {
  const { current } = context.store;
  const sender = { by, commit: current?.branch.shown, source: context.input?.key };
  const plan = current && planCommand(current.run.state, current.bundle.root, command, sender);
  if (!plan) return refuseNow(context);
  if (!("problem" in plan)) return plan;
  return { refused: withCommands(context.reader.site, plan.problem, command) };
}

function withCommands(site: Site, problem: Problem, command: RunCommand): Problem {
  if (problem.code === "gate.checks-failing") {
    const next = `Push a fix, or send ${spelled(site, "retry")} to run the check again.`;
    return withCommandHint(site, { ...problem, next });
  }
  if (problem.code === "gate.reason-missing" && command.kind === "decide" && command.intent.verb === "reject") {
    const next = `Send ${spelled(site, "revise <what to change>")}, or ${spelled(site, "cancel")} to end the run.`;
    return { ...problem, next };
  }
  return OTHER_COMMAND_NEEDED.includes(problem.code) ? withCommandHint(site, problem) : problem;
}

export function recordPlan({ run }: CurrentRun, { events }: CommandPlan): void {
  for (const event of events) run.record(event);
}

/** For a command that no gate's rules bear on. */
export function carryOut(
  context: Pick<DecideContext, "store" | "reader">,
  command: RunCommand,
  by: string,
  response: InputResponse,
): InputResponse {
  const plan = planFor(context, command, by);
  if ("refused" in plan) return plan;
  recordPlan(context.store.current as CurrentRun, plan);
  return response;
}
