import { isAgentType } from "../workflow/model.js";
import type { Decision, Feedback, Path } from "./events.js";
import { type ChangeRequest, isWithin, type Remark, type RunState, type Visit } from "./state.js";
import { keyAtPath, type StepKey } from "./step-keys.js";

export function addFeedback(state: RunState, { path }: { path: Path }, feedback: Feedback | undefined): void {
  if (!feedback) return;
  // Both tables hold the same copy, which later events mark.
  const request = { ...feedback };
  state.feedback.set(path, [...(state.feedback.get(path) ?? []), request]);
  if (request.source !== undefined) state.requests.set(request.source, { path, request });
}

/** The requests for changes that sent the run back to this visit, or to a step around it. Oldest first. */
export function listRequestsFor({ feedback }: RunState, path: Path): ChangeRequest[] {
  const all = [...feedback].filter(([target]) => isWithin(path, target)).flatMap(([, requests]) => requests);
  return all.filter(({ skip }) => !skip?.some((stepId) => path.split(":").includes(stepId)));
}

/** An agent's step has ended well, and its prompt had these requests. */
export function markRequestsDone(state: RunState, { path, key, stepType }: Visit): void {
  if (!isAgentType(stepType)) return;
  for (const request of listRequestsFor(state, path)) request.doneBy = [...new Set([...(request.doneBy ?? []), key])];
}

export function addRemark(state: RunState, remark: Pick<Remark, "command" | "by" | "text" | "at">): void {
  const last = state.remarks.at(-1);
  // An action that passes a gate gives its words to both of its events.
  const isRepeated = last?.text === remark.text && last.after === state.length - 1;
  if (!isRepeated) state.remarks.push({ ...remark, key: state.latest?.key ?? "", after: state.length });
}

export function addDecisionRemark(state: RunState, { decision, at }: { decision: Decision; at: string }): void {
  const { choice, by, via, text } = decision;
  if (text) addRemark(state, { command: via === "override" ? via : choice, by: by.at(-1) ?? "", text, at });
}

/** For a reset: what was said to these steps, and by them, no longer counts. */
export function forgetWords(state: RunState, forgotten: ReadonlySet<StepKey>): void {
  for (const path of state.feedback.keys()) if (forgotten.has(keyAtPath(state, path))) state.feedback.delete(path);
  for (const entry of state.requests.values()) if (forgotten.has(keyAtPath(state, entry.path))) entry.isReset = true;
  state.guidance = state.guidance.filter(({ key }) => !forgotten.has(key));
  state.remarks = state.remarks.filter(({ key }) => !forgotten.has(key));
  state.accounts = state.accounts.filter(({ visit }) => !forgotten.has(visit.key));
  state.attempts = state.attempts.filter(({ visit }) => !forgotten.has(visit.key));
}
