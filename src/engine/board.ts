import type { Problem } from "../problem.js";
import type { Action, Lane } from "../workflow/board.js";
import { allSteps, type Workflow } from "../workflow/model.js";
import type { Scope } from "../workflow/scope.js";
import { freshIn } from "./decide.js";
import type { Feedback } from "./events.js";
import { rootScope } from "./root-scope.js";
import {
  awaited,
  currentVisit,
  hasEnded,
  isAbandoned,
  isEngineVisit,
  isStepVisit,
  isWithin,
  type LaterEvent,
  type RunState,
  resultTypeOf,
  statusOf,
  type Visit,
} from "./state.js";
import { withCalledSteps } from "./step-keys.js";
import type { Steps } from "./step-table.js";

/** The lane of the furthest step that names one. A stale step that is done again therefore moves nothing. */
export function laneOf(state: RunState, { board }: Workflow): (Lane & { id: string }) | undefined {
  const final = [...board.lanes].find(([, lane]) => lane.final)?.[0];
  let furthest: Visit | undefined;
  for (const visit of state.visits.values()) {
    if (visit.lane && visit.result?.status !== "skipped" && visit.order > (furthest?.order ?? 0)) furthest = visit;
  }
  const current = currentVisit(state);
  const isThere = current !== undefined && furthest !== undefined && isWithin(current.path, furthest.path);
  const stuck = state.stop !== undefined && isThere && awaited(state)?.request.kind !== "gate";
  const id =
    (hasEnded(state) ? final : undefined) ?? (stuck ? furthest?.lane?.blocked : undefined) ?? furthest?.lane?.id;
  const lane = id === undefined ? undefined : board.lanes.get(id);
  return lane && { ...lane, id: id as string };
}

/** The lane whose actions are offered. A finished run's work waits for its merge in the last lane before the final one. */
export function actionLaneOf(state: RunState, workflow: Workflow): (Lane & { id: string }) | undefined {
  const lane = laneOf(state, workflow);
  if (!lane?.final || isAbandoned(state)) return lane;
  const [id, last] = [...workflow.board.lanes].findLast(([, { final }]) => !final) ?? [];
  return last && { ...last, id: id as string };
}

/** The labels that the run should carry: its lane, and its marks. */
export function labelsOf(state: RunState, workflow: Workflow): string[] {
  const scope = scopeAtRest(state);
  const marks = hasEnded(state) ? [] : [...workflow.board.marks].filter(([, holds]) => holds.test(scope));
  return [laneOf(state, workflow)?.name ?? [], ...marks.map(([name]) => name)].flat();
}

/** What an expression outside any step can read: each step's latest result. */
export function scopeAtRest(state: RunState): Scope & { steps: Steps } {
  const scope = rootScope(state);
  for (const visit of state.visits.values()) {
    const { stepId, path, result, caller } = visit;
    if (result && !caller && isStepVisit(visit)) scope.steps.set(stepId, { path, type: resultTypeOf(visit), result });
  }
  return scope;
}

function lastVisitTo(state: RunState, stepId: string | undefined): Visit | undefined {
  return [...state.visits.values()].findLast((visit) => visit.key === stepId && !isEngineVisit(visit));
}

/** The actions that people may take now, one for each command. */
export function offeredActions(state: RunState, workflow: Workflow): Action[] {
  if (isAbandoned(state)) return [];
  const lane = actionLaneOf(state, workflow)?.id ?? "";
  const scope = scopeAtRest(state);
  const fits = ({ lanes, onlyIf, passes, from, redo, restore }: Action): boolean => {
    if ((lanes.length > 0 && !lanes.includes(lane)) || onlyIf?.test(scope) === false) return false;
    if (passes !== undefined) return awaited(state)?.key === passes;
    const target = from ?? redo;
    if (target === undefined) return !hasEnded(state);
    const visit = lastVisitTo(state, target);
    if (!visit || restore) return visit !== undefined;
    // Going back would throw away the step that is working, which only a reset is meant to. Nor can the run get to the
    // step while an earlier gate is asked again.
    return statusOf(state) !== "running" && visit.order <= (awaited(state)?.order ?? visit.order);
  };
  const offered = workflow.board.actions.filter(fits);
  return offered.filter((action) => offered.find(({ command }) => command === action.command) === action);
}

/** The command with the most words that the text begins with, and the text after it. */
export function commandIn(workflow: Workflow, text: string): { command: string; rest: string } | undefined {
  const commands = workflow.board.actions.map(({ command }) => command).sort((a, b) => b.length - a.length);
  for (const command of commands) {
    const typed = new RegExp(`^${command.replaceAll(" ", "[^\\S\\n]+")}[.。:,]?(?=\\s|$)`, "i").exec(text);
    if (typed) return { command, rest: text.slice(typed[0].length).trim() };
  }
  return undefined;
}

export type Choice = { action: Action; text: string; fresh?: boolean } | { problem: Problem };

/** `typed` is the command without its slash. `show` spells a command as the interface takes it. */
export function chooseAction(
  state: RunState,
  workflow: Workflow,
  typed: string,
  show: (command: string) => string,
): Choice {
  const offered = offeredActions(state, workflow);
  const { command = typed.split(/\s/)[0] ?? "", rest = "" } = commandIn(workflow, typed) ?? {};
  const action = offered.find((candidate) => candidate.command === command);
  const refusal = (code: string, message: string, next: string): Choice => ({ problem: { code, message, next } });
  if (!action) {
    const lane = actionLaneOf(state, workflow)?.name;
    const where = `${lane ? `in "${lane}"` : "here"}${statusOf(state) === "running" ? " while a step is working" : ""}`;
    const others = offered.map((other) => show(other.command)).join(", ");
    return refusal(
      "action.not-offered",
      `${show(command)} cannot be used ${where}.`,
      others ? `You can use ${others}.` : "The run's status says what you can do.",
    );
  }
  const { fresh, rest: text } = freshIn(rest);
  if (action.needsText && text === "")
    return refusal("action.text-missing", `${show(command)} needs some text after it.`, `${action.about}.`);
  // `/reset implemntation` must not be taken for `/reset`.
  if (action.restore && text !== "" && !action.needsText) {
    return refusal(
      "action.unclear",
      `${show(command)} takes no text, and nothing was reset.`,
      `You can use ${offered.map((other) => show(other.command)).join(", ")}.`,
    );
  }
  return { action, text, fresh };
}

/** The keys of the steps whose work a restoring action takes back, with the steps of the workflows that they called. */
export function stepsFrom(state: RunState, workflow: Workflow, stepId: string | undefined): string[] {
  const ids = [...allSteps(workflow.steps)].map(({ id }) => id);
  return withCalledSteps(state, ids.slice(ids.indexOf(stepId ?? "")));
}

/** The events of an action, apart from its decision on a gate, which the interface must authorise. */
export function actionEvents(
  state: RunState,
  workflow: Workflow,
  choice: Exclude<Choice, { problem: Problem }>,
  by: string,
  source?: string,
): LaterEvent[] {
  const { action, text, fresh } = choice;
  const { command, skip, force, from, redo } = action;
  const goal = action.goal === undefined ? undefined : { stepId: action.goal, text };
  const target = lastVisitTo(state, from ?? redo)?.path;
  const said = (text !== "" && !goal) || fresh;
  const feedback: Feedback | undefined = said
    ? { by: [by], text: goal ? "" : text, fresh, source, skip: skip.length > 0 ? [...skip] : undefined }
    : undefined;
  // With no step to go back to, the words go to the agents that come next.
  const remark = target === undefined && !goal && text !== "" ? text : undefined;
  const forget = action.restore && stepsFrom(state, workflow, from);
  const acted: LaterEvent = { type: "acted", command, by, skip, force, goal, forget, remark };
  if (target === undefined) return [acted];
  // Words ask for a change, unless the action skips the step that would make it.
  const asksForChange = action.restore !== undefined || goal !== undefined || (text !== "" && skip.length === 0);
  const recheck = (statusOf(state) === "completed" && !asksForChange) || undefined;
  return [
    acted,
    from === undefined
      ? { type: "reopened", path: target, changed: [], feedback }
      : { type: "rewound", path: target, feedback, recheck },
  ];
}
