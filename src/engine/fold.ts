import { isAgentType } from "../workflow/model.js";
import { decodeMapping } from "../workflow/value.js";
import { noteAccount } from "./accounts.js";
import type { Acted, Stamped, StepResult, Usage, Work } from "./events.js";
import {
  addDecisionRemark,
  addFeedback,
  addRemark,
  forgetWords,
  listRequestsFor,
  markRequestsDone,
} from "./fold-words.js";
import {
  findStandingVisit,
  forgetApproval,
  noteKept,
  noteOutdated,
  noteResult,
  noteRewound,
  noteWrites,
  uphold,
} from "./staleness/fold-changes.js";
import {
  awaited,
  type Exchange,
  enclosingItems,
  isAside,
  isStepVisit,
  isWithin,
  type LaterEvent,
  NO_USAGE,
  type RunState,
  resultTypeOf,
  type Visit,
  workKeys,
} from "./state.js";
import { findCaller, joinKey } from "./step-keys.js";

/** Applies one event. The state is changed in place, which keeps a long run linear. */
export function fold(state: RunState, event: Stamped<LaterEvent>): void {
  state.updatedAt = event.at;
  state.length += 1;
  switch (event.type) {
    case "resumed":
      supply(state, event);
      grantRounds(state);
      state.config = event.config ?? state.config;
      state.stop = undefined;
      return;
    case "entered":
      state.latest = state.visits.get(event.path) ?? addVisit(state, event);
      // Only the run's own workflow has a board, so a called workflow's lanes mean nothing.
      state.latest.lane = state.latest.caller ? undefined : event.lane;
      return;
    case "acted":
      act(state, event);
      return;
    case "configured":
      state.config = event.config;
      return;
    case "budgeted":
      state.budget = { ...state.budget, ...event.budget };
      return;
    case "base-checked":
      state.baseFailures.set(`${event.commit} ${event.key}`, event.failures);
      return;
    case "sent-to-ci":
      state.ciCommit = event.commit;
      return;
    case "stopped": {
      const { type: _type, at: _at, ...stop } = event;
      state.stop = stop;
      return;
    }
    default:
      foldVisit(state, event);
  }
}

function addVisit(state: RunState, event: Stamped<Extract<LaterEvent, { type: "entered" }>>): Visit {
  const { path, stepId, stepType, label, name, at } = event;
  const caller = findCaller(state, path, stepType);
  const key = joinKey(caller?.key, stepId);
  const visit: Visit = { path, stepId, key, caller, stepType, label, name, order: state.length, startedAt: at };
  state.visits.set(path, visit);
  if (caller) state.calledSteps.set(path, key);
  return visit;
}

type VisitEvent = Exclude<Extract<LaterEvent, { path: string }>, { type: "entered" | "stopped" }>;

function foldVisit(state: RunState, event: Stamped<VisitEvent>): void {
  const visit = state.visits.get(event.path);
  // Requests that take effect together go back to one step, whose visit the first of them has taken away.
  if (!visit && event.type === "rewound" && state.feedback.has(event.path)) {
    addFeedback(state, event, event.feedback);
    return;
  }
  if (!visit) throw new Error(`event "${event.type}" names the visit ${event.path}, which never began`);
  switch (event.type) {
    case "finished":
      if (event.result.findings?.inherited !== visit.stale?.result.findings?.inherited) visit.inheritedAt = undefined;
      if (event.result.findings?.inherited) visit.inheritedAt ??= event.at;
      finish(state, visit, event.result);
      noteResult(state, visit, event.result);
      if (event.result.account && event.result.status === "completed") noteAccount(state, visit, event.result.account);
      visit.endedAt = event.at;
      return;
    case "asked":
      visit.request = event.request;
      visit.asking = state.length;
      visit.result = visit.decision = visit.answers = undefined;
      forgetApproval(state, visit);
      if (event.request.kind === "gate" && event.request.rework) state.reworkTargets.add(event.request.rework);
      return;
    case "decided":
      visit.decision = event.decision;
      noteKept(state, visit, event.decision);
      addDecisionRemark(state, event);
      if (event.spends !== undefined) state.spentVerdicts.add(event.spends);
      state.stop = undefined;
      return;
    case "answered":
      answer(state, visit, event.answers, event.by);
      return;
    case "spent":
      visit.usage = addUsage(visit.usage ?? NO_USAGE, event.usage);
      state.usage = addUsage(state.usage, event.usage);
      state.usageByStep.set(visit.key, addUsage(state.usageByStep.get(visit.key) ?? NO_USAGE, event.usage));
      return;
    case "worked":
      visit.work = event.work;
      if (event.work.commit) state.commits.push({ key: visit.key, commit: event.work.commit });
      if (event.work.commit) state.ciCommit = undefined;
      rememberWork(state, visit, event.work);
      noteWrites(state, visit, event.work);
      return;
    case "outdated":
      goBackForDocuments(state, visit, event.since);
      return;
    case "upheld":
      uphold(state, visit);
      return;
    case "rewound":
      noteRewound(state, visit, event.recheck);
      dropAfter(state, visit);
      state.visits.delete(visit.path);
      addFeedback(state, visit, event.feedback);
      state.stop = undefined;
      return;
    case "reopened":
      if (visit.result) visit.stale = { result: visit.result, changed: event.changed };
      visit.result = visit.request = visit.decision = visit.work = undefined;
      addFeedback(state, visit, event.feedback);
      state.stop = undefined;
  }
}

function goBackForDocuments(state: RunState, from: Visit, since: string): void {
  noteOutdated(state, from, since);
  // The work is revised and not replaced, so what people asked of it still holds.
  const feedback = new Map(state.feedback);
  dropAfter(state, from);
  state.visits.delete(from.path);
  state.feedback = feedback;
  state.stop = undefined;
}

function rememberWork(state: RunState, visit: Visit, work: Work): void {
  const { path, key } = visit;
  const [workKey] = workKeys(state, path, key);
  // Work that was set aside is still there after the step has run again.
  const setAside = state.lastWork.get(workKey)?.withheld?.filter(({ commit }) => commit) ?? [];
  state.lastWork.set(workKey, {
    ...work,
    ...(setAside.length > 0 && { withheld: [...setAside, ...(work.withheld ?? [])] }),
    key,
    changed: [...new Set([...(state.lastWork.get(workKey)?.changed ?? []), ...work.changed])],
    heard: [...(state.lastWork.get(workKey)?.heard ?? []), ...(work.heard ?? [])],
    seen: [...(state.lastWork.get(workKey)?.seen ?? []), ...(work.seen ?? [])],
  });
  if (isAgentType(visit.stepType) && !isAside(visit))
    state.attempts.push({ visit, workKey, work, after: state.length });
  // A request for a fresh session is met by the first step that works on it.
  for (const request of listRequestsFor(state, path)) request.fresh = undefined;
}

/** The reasons for which a loop stops to ask for more rounds. */
const LOOP_LIMITS = ["loop.limit", "loop.stuck"];

function grantRounds({ stop, visits }: RunState): void {
  const round =
    stop?.status === "paused" && LOOP_LIMITS.includes(stop.problem.code) ? visits.get(stop.path ?? "") : undefined;
  if (round) round.granted = true;
}

function act(state: RunState, { command, by, skip, force, goal, remark, forget = [], at }: Stamped<Acted>): void {
  const forgotten = new Set(forget);
  state.actedAfter = state.length;
  state.takenBack = command === "reject" || forgotten.size > 0 ? { command, by } : undefined;
  for (const table of [state.lastResults, state.orders, state.goals]) for (const key of forgotten) table.delete(key);
  for (const table of [state.lastWork, state.revisions, state.earlierApprovals])
    for (const [workKey, { key }] of table) if (forgotten.has(key)) table.delete(workKey);
  if (forgotten.size > 0) state.earlierDocuments = [];
  state.commits = state.commits.filter(({ key }) => !forgotten.has(key));
  if (forgotten.size > 0) state.reworkTargets.clear();
  forgetWords(state, forgotten);
  if (remark) addRemark(state, { command, by, text: remark, at });
  for (const id of skip) state.orders.set(id, "skip");
  for (const id of force) state.orders.set(id, "force");
  if (goal) state.goals.set(goal.stepId, goal.text);
}

function supply(state: RunState, event: Extract<LaterEvent, { type: "resumed" }>): void {
  const given = decodeMapping(event.inputs ?? {});
  const waiting = awaited(state);
  state.inputs = new Map([...state.inputs, ...given]);
  for (const name of given.keys()) {
    state.typed.add(name);
    state.untrusted.delete(name);
    state.spentVerdicts.delete(name);
    const meant = waiting?.request.kind === "gate" && waiting.request.verdictInput === name;
    if (meant) state.reservedVerdicts.set(name, waiting.path);
    else state.reservedVerdicts.delete(name);
  }
}

function finish(state: RunState, visit: Visit, result: StepResult): void {
  visit.result = result;
  if (result.report?.kind === "living") state.living.set(result.report.title, result);
  if (result.status === "failed" && !result.tolerated) return;
  const { key, path } = visit;
  if (isStepVisit(visit)) {
    visit.standsFor = result.status === "skipped" ? findStandingVisit(state, visit) : undefined;
    state.orders.delete(key);
  }
  if (result.status === "completed") markRequestsDone(state, visit);
  if (isStepVisit(visit) && result.status !== "skipped") {
    // Deleted first, so that the newest result is always the table's last.
    state.lastResults.delete(key);
    state.lastResults.set(key, { path, type: resultTypeOf(visit), result, visit });
    state.goals.delete(key);
  }
  // What followed a stale result still stands if the step comes to the same conclusion again.
  const earlier = visit.stale?.result;
  if (earlier && !isSameConclusion(earlier, result)) dropAfter(state, visit);
  visit.stale = undefined;
}

function isSameConclusion(a: StepResult, b: StepResult): boolean {
  return a.status === b.status && a.verdict === b.verdict && a.findings?.inherited === b.findings?.inherited;
}

function answer(state: RunState, visit: Visit, answers: Record<number, string>, by: string): void {
  if (visit.request?.kind !== "questions") return;
  const { questions } = visit.request;
  const given = visit.answers ?? new Map();
  visit.answers = given;
  for (const [index, { text }] of questions.entries()) {
    if (answers[index] !== undefined) given.set(index, { question: text, answer: answers[index], by });
  }
  if (given.size < questions.length) return;
  const exchanges: Exchange[] = questions.map((_, index) => given.get(index));
  visit.exchanges = [...(visit.exchanges ?? []), ...exchanges];
  const { key, stepType } = visit;
  if (isAgentType(stepType)) state.guidance.push(...exchanges.map((one) => ({ ...one, key })));
  state.stop = undefined;
}

/** Forgets every visit that came after this one, except those in other items of a fan-out around it. */
function dropAfter(state: RunState, from: Visit): void {
  const items = enclosingItems(state, from.path);
  const unheard = [...state.feedback.keys()].filter((path) => isAboutToHear(state, path));
  for (const { path, order } of state.visits.values()) {
    const beside = items.some(({ fanOut, item }) => isWithin(path, fanOut) && !isWithin(path, item));
    if (order > from.order && !beside) {
      state.visits.delete(path);
      if (!unheard.includes(path)) state.feedback.delete(path);
    }
  }
  state.latest = from;
}

/** Whether the agent that the requests at this path are for has begun, and has yet to work on them. */
function isAboutToHear({ visits }: RunState, path: string): boolean {
  const within = [...visits.values()].filter((visit) => isWithin(visit.path, path));
  return within.some(({ stepType, result }) => isAgentType(stepType) && !result) && !within.some(({ work }) => work);
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    seconds: a.seconds + b.seconds,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cost: a.cost + b.cost,
    unpriced: a.unpriced + b.unpriced,
  };
}
