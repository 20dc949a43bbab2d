import { offeredActions } from "../../engine/board.js";
import { isStoppedByBudget } from "../../engine/budget.js";
import type { GateRequest } from "../../engine/events.js";
import { withheldAt } from "../../engine/gates/resolve.js";
import { blockingChecks } from "../../engine/gates/verdicts.js";
import { hasEnded, type Visit } from "../../engine/state.js";
import { findLastWriter } from "../../engine/writers.js";
import { choices } from "./choices.js";
import { codeList, folded, inline, paragraphs } from "./inert.js";
import { awaitsMerge, shownLane } from "./lane.js";
import { command, heading, mention, type RunView } from "./view.js";

/** The failed checks that keep a gate from being approved. */
export function blockersOf({ state }: RunView, gate: Visit): Visit[] {
  return (gate.request as GateRequest).covers === "diff" ? blockingChecks(state) : [];
}

/**
 * All that people may type now: the waiting gate's choices as a list, and the lane's actions in a fold. They join
 * the list where the lane withholds a choice or the gate has only one, since an action may then be the way on.
 */
export function offers(view: RunView, gate?: Visit): { decisions: string; actions?: string } {
  const { site, state, bundle } = view;
  const withheld = gate ? withheldAt(bundle.root, gate) : [];
  const decisions = gate ? choices(site, gate.request as GateRequest, withheld, blockersOf(view, gate).length > 0) : [];
  // A merge by Towpath starts no job that could take the offers down again.
  if (hasEnded(state) && !awaitsMerge(state, view.thread)) return { decisions: "" };
  // At a cap of the budget, an action that needs an agent would only stop there again.
  const usable = offeredActions(state, bundle.root).filter(({ restore }) => restore || !isStoppedByBudget(state));
  const actions = usable.map(
    ({ command: name, about, needsText }) =>
      `- ${command(site, needsText ? `${name} <text>` : name)}: ${inline(about)}`,
  );
  if (hasEnded(state) && findLastWriter(state))
    actions.unshift(`- ${command(site, "revise <what to change>")}: Send the work back to the agent`);
  if (withheld.length > 0 || decisions.length === 1) return { decisions: [...decisions, ...actions].join("\n") };
  return {
    decisions: decisions.join("\n"),
    actions: actions.length > 0 ? folded("Other commands", actions.join("\n")) : undefined,
  };
}

export function laneLine({ state, bundle, thread }: RunView): string | undefined {
  const lane = shownLane(state, bundle.root, thread);
  return lane && `Label: **${inline(lane)}**`;
}

export interface TakenBack {
  files: readonly string[];
  /** The files that stay as they are, because a person has changed the same lines since. */
  left: readonly string[];
}

const MAX_RESET_NAMES = 20;

export function resetNote(by: string, { files, left }: TakenBack): string {
  return paragraphs(
    heading("↩️", `Reset by ${by}`),
    files.length > 0
      ? `A new commit takes back the work in ${codeList(files, MAX_RESET_NAMES)}.`
      : "No file was changed.",
    left.length > 0 &&
      `The reset left ${codeList(left, MAX_RESET_NAMES)} unchanged, because a person has edited the same lines since. Tidy that by hand if you need to.`,
  );
}

export function droppedReply(to: string): string {
  return `${mention(to)} The work that your kept request was about has been reset, so the request is dropped. Send it again if it still applies.`;
}
