import type { Problem } from "../problem.js";
import type { Action } from "../workflow/board.js";
import { isAgentType, type Workflow } from "../workflow/model.js";
import { encode, type Json, type Mapping } from "../workflow/value.js";
import { parseAnswers } from "./answers.js";
import { actionEvents, chooseAction } from "./board.js";
import { budgetProblem, isStoppedByBudget } from "./budget.js";
import { isWaitingForCi } from "./ci-wait.js";
import { approvingOption, type Intent, isRejection, sendBack } from "./decide.js";
import type { Budget, Decision, GateRequest } from "./events.js";
import { passes, resolveAt, type WaitingGate, waitingGateOf } from "./gates/resolve.js";
import { failedChecks, lastGate } from "./gates/verdicts.js";
import type { RevisionTarget } from "./revision-target.js";
import { namedCoversOf } from "./staleness/documents.js";
import { keepIn } from "./staleness/keep.js";
import {
  awaited,
  currentVisit,
  hasEnded,
  isAbandoned,
  type LaterEvent,
  type RunState,
  statusOf,
  type Visit,
} from "./state.js";
import { findLastWriter } from "./writers.js";

/** What a person can ask of a run, whether by a comment, a review, a button, the command line or a prompt. */
export type RunCommand =
  /**
   * `passedGate` sends back the work of a gate that has passed already, in place of the waiting one's. `target` sends
   * back a step that the interface has found from what the request is about.
   */
  | { kind: "decide"; intent: Intent; text: string; fresh?: boolean; passedGate?: Visit; target?: RevisionTarget }
  | { kind: "override"; reason: string }
  | { kind: "answer"; text: string }
  /** `text` is the action without a slash. `spell` writes a command as the interface takes it. */
  | { kind: "act"; text: string; fresh?: boolean; spell(command: string): string }
  /** `inputs` are those typed now, already checked against the workflow. */
  | { kind: "retry"; inputs: Mapping; config: Json; budget?: Partial<Budget> }
  | { kind: "budget"; caps: Partial<Budget>; configured: Budget }
  /** `beforeMerge`: the run has completed, and its work is not merged yet. */
  | { kind: "pause"; stepIsWorking: boolean; beforeMerge?: boolean }
  | { kind: "continue" }
  | { kind: "cancel"; because: string; code?: string; beforeMerge?: boolean };

export interface Sender {
  /** Several people only when a gate counts approvals. */
  by: readonly [string, ...string[]];
  /** The commit that a decision is about, where the run has a branch. */
  commit?: string;
  /** The comment or review that holds the command. */
  source?: string;
}

/** What a command comes to. The interface checks who may send it, then records the events in this order. */
export interface CommandPlan {
  events: LaterEvent[];
  /** The gate whose approver rules apply. */
  gate?: Visit;
  /** The option with which the events pass that gate. */
  passesWith?: string;
  /** The board's action, when the command is one. */
  action?: Action;
}

/** Undefined when the command does not fit where the run stands. Each interface says so in its own commands. */
export type PlanResult = CommandPlan | { problem: Problem } | undefined;

export function planCommand(state: RunState, workflow: Workflow, command: RunCommand, sender: Sender): PlanResult {
  switch (command.kind) {
    case "decide":
      return planDecision(state, workflow, command, sender);
    case "override":
      return planOverride(state, command.reason, sender);
    case "answer":
      return planAnswer(state, command.text, sender);
    case "act":
      return planAction(state, workflow, command, sender);
    case "retry":
      return planRetry(state, command);
    case "budget":
      return planBudget(state, command);
    case "pause":
      return planPause(state, command, sender);
    case "continue":
      return isPausedByPerson(state) ? { events: [{ type: "resumed" }] } : undefined;
    case "cancel":
      return planCancel(state, command);
  }
}

type Command<Kind extends RunCommand["kind"]> = Extract<RunCommand, { kind: Kind }>;

/** A decision is one event, so that a crash can never leave half of it. */
function planDecision(state: RunState, workflow: Workflow, command: Command<"decide">, sender: Sender): PlanResult {
  if (command.target) return { events: [rewindTo(command.target.step.path, command, sender)] };
  if (command.passedGate) return planRevisionAt(command.passedGate, command, sender);
  const gate = waitingGateOf(state);
  if (!gate && command.intent.verb === "reject") return planLateRejection(state, command, sender);
  if (!gate) return command.intent.verb === "revise" ? planRevisionWithoutGate(state, command, sender) : undefined;
  const resolution = resolveAt(state, workflow, gate, command.intent, command.text);
  if ("problem" in resolution) return resolution;
  if ("rework" in resolution) return { gate, events: [rewindTo(resolution.rework, command, sender)] };
  const { choice } = resolution;
  const { keep, rest } = keepIn(command.text);
  const keptBy = keep && passes(resolution) && namedCoversOf(gate) ? sender.by.at(-1) : undefined;
  const event = decidedEvent(gate, { choice, via: "person", text: rest || undefined, keptBy }, sender);
  return { gate, events: [event], passesWith: passes(resolution) ? choice : undefined };
}

function planRevisionAt(gate: Visit, command: Command<"decide">, sender: Sender): PlanResult {
  const resolution = sendBack(gate.request as GateRequest, command.text);
  return "problem" in resolution ? resolution : { gate, events: [rewindTo(resolution.rework, command, sender)] };
}

/** With no gate waiting, a request for changes goes to the agent step that failed, or to the last that wrote files. */
function planRevisionWithoutGate(state: RunState, command: Command<"decide">, sender: Sender): PlanResult {
  if (command.text === "") {
    const message = "The agent needs to know what to change.";
    return { problem: { code: "gate.reason-missing", message, next: "Say it after the command." } };
  }
  const status = statusOf(state);
  const failed = status === "failed" ? currentVisit(state) : undefined;
  if (failed && isAgentType(failed.stepType)) return { events: [rewindTo(failed.path, command, sender)] };
  const step = status === "completed" || status === "failed" ? findLastWriter(state) : undefined;
  return step && { gate: lastGate(state), events: [rewindTo(step.path, command, sender)] };
}

/**
 * Takes back the yes that a finished run came to. A gate that has shown the final work, and at which a rejection would not
 * have ended the run, is asked again. Otherwise the run ends.
 */
function planLateRejection(state: RunState, { text }: Command<"decide">, { by }: Sender): PlanResult {
  if (statusOf(state) !== "completed") return undefined;
  const gate = lastGate(state);
  if (gate && (gate.request as GateRequest).onReject !== "abort") {
    const hasLaterWork = [...state.visits.values()].some(
      ({ order, work }) => order > gate.order && work?.changed.length,
    );
    // The gate is forced, since its condition need not hold a second time.
    const acted: LaterEvent = { type: "acted", command: "reject", by: by[0], skip: [], force: [gate.key] };
    if (!hasLaterWork) return { gate, events: [acted, { type: "rewound", path: gate.path }] };
  }
  const message = `The finished work was rejected by ${by.join(", ")}, which ends the run.`;
  const problem = {
    code: "gate.rejected",
    message,
    next: "Start a new run when you are ready.",
    detail: text || undefined,
  };
  return { gate, events: [{ type: "stopped", status: "aborted", problem }] };
}

function rewindTo(path: string, { text, fresh }: Command<"decide">, { by, source }: Sender): LaterEvent {
  return { type: "rewound", path, feedback: { by: [...by], text, fresh, source } };
}

function decidedEvent(gate: WaitingGate, decision: Omit<Decision, "by" | "commit">, sender: Sender): LaterEvent {
  const commit = sender.commit ?? gate.request.shown?.commit;
  return { type: "decided", path: gate.path, decision: { ...decision, by: [...sender.by], commit } };
}

function planOverride(state: RunState, reason: string, sender: Sender): PlanResult {
  const gate = waitingGateOf(state);
  if (!gate) return undefined;
  const { options } = gate.request;
  const choice = approvingOption(options) ?? options.find((option) => !isRejection(option));
  if (choice === undefined) {
    const message = "This gate has no option that passes it.";
    return { problem: { code: "gate.no-such-option", message, next: "Choose one of its options." } };
  }
  return { events: [decidedEvent(gate, { choice, via: "override", text: reason }, sender)] };
}

function planAnswer(state: RunState, text: string, { by: [by] }: Sender): PlanResult {
  const visit = awaited(state);
  if (visit?.request.kind !== "questions") return undefined;
  const parsed = parseAnswers(text, visit.request.questions, visit.answers?.keys());
  if ("problem" in parsed) return parsed;
  return { events: [{ type: "answered", path: visit.path, answers: parsed.answers, by }] };
}

function planAction(state: RunState, workflow: Workflow, command: Command<"act">, sender: Sender): PlanResult {
  if (isAbandoned(state)) return undefined;
  const choice = chooseAction(state, workflow, command.text, command.spell);
  if ("problem" in choice) return choice;
  const { action } = choice;
  const fresh = choice.fresh ?? command.fresh;
  const events = actionEvents(state, workflow, { ...choice, fresh }, sender.by.at(-1) as string, sender.source);
  if (action.passes === undefined) return { events, action };
  const approve = { kind: "decide", intent: { verb: "approve" }, text: choice.text } as const;
  const approval = planDecision(state, workflow, approve, sender);
  if (!approval || "problem" in approval) return approval;
  // The decision comes last: were the process killed between the two, the run must not go on without the action.
  return { ...approval, events: [...events, ...approval.events], action };
}

function planRetry(state: RunState, { inputs, config, budget }: Command<"retry">): PlanResult {
  const events: LaterEvent[] = budget ? [{ type: "budgeted", budget }] : [];
  // `resumed` comes before `reopened`, which would clear the stop that it reads: a waiting gate, or a loop's limit.
  events.push({ type: "resumed", inputs: encode(inputs), config });
  for (const { path } of failedChecks(state)) events.push({ type: "reopened", path, changed: [] });
  return { events };
}

function planBudget(state: RunState, { caps, configured }: Command<"budget">): PlanResult {
  if (isAbandoned(state)) return undefined;
  if (Object.keys(caps).length === 0) return { events: [] };
  const events: LaterEvent[] = [{ type: "budgeted", budget: caps }];
  const raised = { ...state, budget: { ...state.budget, ...caps } };
  if (isStoppedByBudget(state) && !budgetProblem(raised, configured)) events.push({ type: "resumed" });
  return { events };
}

const PAUSED = "run.paused";

function isPausedByPerson({ stop }: RunState): boolean {
  return stop?.status === "paused" && stop.problem.code === PAUSED;
}

function planPause(
  state: RunState,
  { stepIsWorking, beforeMerge }: Command<"pause">,
  { by: [by] }: Sender,
): PlanResult {
  if (!beforeMerge && !["running", "waiting"].includes(statusOf(state)) && !isWaitingForCi(state)) return undefined;
  const until = `Nothing ${beforeMerge ? "is merged" : "happens"} until then.`;
  const next = stepIsWorking ? "The step that is working now will finish first." : until;
  const problem = { code: PAUSED, message: `Paused by ${by}.`, next };
  return { events: [{ type: "stopped", status: "paused", problem }] };
}

function planCancel(state: RunState, { because, code = "run.cancelled", beforeMerge }: Command<"cancel">): PlanResult {
  if (hasEnded(state) && !beforeMerge) return undefined;
  const message = `Cancelled because ${because}.${beforeMerge ? " Its work will not be merged." : ""}`;
  const problem = { code, message, next: "Finished steps are kept." };
  return { events: [{ type: "stopped", status: "cancelled", problem }] };
}
