import type { Problem } from "../problem.js";
import type { Budget } from "./events.js";
import type { RunState } from "./state.js";

/** The caps in force: the configuration's, with whatever a person has raised for this run. */
export function capsOf(state: RunState, configured: Budget): Budget {
  return { ...configured, ...state.budget };
}

export function spentOf({ usage }: RunState): Budget {
  return { cost: usage.cost, calls: usage.calls, minutes: usage.seconds / 60 };
}

const CAPS = ["cost", "calls", "minutes"] as const;

export function isBudgetProblem({ code }: Problem): boolean {
  return CAPS.some((cap) => code === `budget.${cap}`);
}

export function isStoppedByBudget({ stop }: RunState): boolean {
  return stop?.status === "paused" && isBudgetProblem(stop.problem);
}

export function budgetProblem(state: RunState, configured: Budget): Problem | undefined {
  const caps = capsOf(state, configured);
  const spent = spentOf(state);
  const reached = CAPS.find((cap) => spent[cap] >= caps[cap]);
  if (!reached) return undefined;
  const cap = {
    cost: `$${caps.cost}`,
    calls: `${caps.calls} agent calls`,
    minutes: `${caps.minutes} minutes of agent time`,
  };
  const raiseTo = `${reached}=${Math.ceil(Math.max(caps[reached] * 2, spent[reached] + 1))}`;
  return {
    code: `budget.${reached}`,
    message: `The run has reached its cap of ${cap[reached]}.`,
    next: `Raise the budget, for example to \`${raiseTo}\`.`,
    raiseTo,
  };
}
