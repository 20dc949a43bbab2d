import { approvingOption, isRejection, optionNamed } from "../../engine/decide.js";
import { isBefore } from "../../engine/gates/binding.js";
import { statusOf, type Visit } from "../../engine/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { isAgentType } from "../../workflow/model.js";
import { decodeMapping } from "../../workflow/value.js";
import { postedAnnouncements } from "../thread/announcements.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Decider } from "./input.js";
import { momentOf } from "./other-announcement.js";
import { findStepAfter } from "./unusable-decision.js";

// A comment holds one command, so people send `/tick 1` and `/waive 2: …` in a row. Each ends the gate and has it asked
// again, and the next one must neither be refused meanwhile nor wait for a comment that lists the same items.

/** Whether the choice names items of a list, at a gate since which no agent has worked. */
function namesItems(current: CurrentRun, gate: Visit | undefined, choice: string): gate is Visit {
  if (gate?.request?.kind !== "gate" || !listsItems(findStepAfter(current, gate)?.type)) return false;
  const { options } = gate.request;
  const option = optionNamed(options, choice);
  if (option === undefined || option === approvingOption(options) || isRejection(option)) return false;
  return !listVisits(current).some(({ order, stepType }) => order > gate.order && isAgentType(stepType));
}

/** The choice before this one is still being written into the list. */
export function isApplyingItemChoice(current: CurrentRun, choice: string): boolean {
  const gate = listVisits(current).findLast(({ decision }) => decision);
  return statusOf(current.run.state) === "running" && namesItems(current, gate, choice);
}

/** Whether the sender saw an earlier round of the waiting gate, which had the same items. */
export function sawSameItems(decider: Decider, current: CurrentRun, waiting: Visit, choice: string): boolean {
  const sent = momentOf(decider);
  const seen = postedAnnouncements(decider.store.thread, decider.reader).findLast(({ moment }) =>
    isBefore(moment, sent),
  );
  const gate = seen && current.run.state.visits.get(seen.path);
  if (gate === waiting || gate?.key !== waiting.key || !namesItems(current, gate, choice)) return false;
  const lists = listVisits(current).filter(({ stepType, result }) => listsItems(stepType) && result);
  const [then, now] = [lists.findLast(({ order }) => order < gate.order), lists.at(-1)];
  return then !== undefined && now !== undefined && identifyItems(then) === identifyItems(now);
}

function listVisits({ run }: CurrentRun): Visit[] {
  return [...run.state.visits.values()];
}

function listsItems(stepType = ""): boolean {
  return STEP_TYPES.get(stepType)?.identifyItems !== undefined;
}

function identifyItems({ stepType, result }: Visit): string | undefined {
  return STEP_TYPES.get(stepType)?.identifyItems?.(decodeMapping(result?.output ?? {}));
}
