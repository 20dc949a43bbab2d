import type { RunCommand } from "../../engine/commands.js";
import { freshIn, type Intent, optionNamed } from "../../engine/decide.js";
import { type WaitingGate, waitingGateOf } from "../../engine/gates/resolve.js";
import { statusOf } from "../../engine/state.js";
import { deferredReply } from "../render/replies.js";
import type { CurrentRun } from "../thread/current-run.js";
import { authorise } from "./authorise.js";
import { planFor, recordPlan } from "./carry-out.js";
import type { Decider } from "./input.js";
import { type CommandContext, type InputResponse, refuseNow } from "./input.js";
import { leadingCommit } from "./syntax/arguments.js";
import { visibleText } from "./syntax/visible-text.js";

export interface DecisionRequest {
  intent: Intent;
  text: string;
  /** The commit that the decision names. */
  commit?: string;
  fresh?: boolean;
}

export function waitingGate({ run }: CurrentRun): WaitingGate | undefined {
  return waitingGateOf(run.state);
}

export function decideByComment(context: CommandContext): Promise<InputResponse> {
  const { name, line, text } = context.command;
  if (name === "choose") {
    const options = (context.store.current && waitingGate(context.store.current)?.request.options) ?? [];
    const words = line
      .replace(/[.。]$/, "")
      .replace(/[`"“”]/g, "")
      .split(/\s+/);
    // An option may have several words; whatever follows it is a commit or a remark.
    const length =
      words.findLastIndex((_, last) => optionNamed(options, words.slice(0, last + 1).join(" "))) + 1 || words.length;
    const { commit, rest } = leadingCommit(words.slice(length).join(" ") + text.slice(line.length));
    return decide(context, {
      intent: { verb: "choose", option: words.slice(0, length).join(" ") },
      text: rest.trim(),
      commit,
    });
  }
  const { fresh, rest: words } = freshIn(text);
  const { commit, rest } = name === "approve" ? leadingCommit(text) : { commit: undefined, rest: words };
  return decide(context, {
    intent: { verb: name as "approve" },
    text: rest.trim(),
    commit,
    fresh,
  });
}

export async function decide(decider: Decider, { commit, ...given }: DecisionRequest): Promise<InputResponse> {
  const { store } = decider;
  const { current } = store;
  if (!current) return refuseNow(decider);
  const command = { ...given, kind: "decide", text: visibleText(given.text) } as const;
  if (command.intent.verb === "revise" && command.text !== "" && mustDefer(decider, current, command))
    return deferRevision(decider, current, command);
  const plan = await authorise(decider, current, command, commit);
  if (!("events" in plan)) return plan;
  recordPlan(current, plan);
  return { reaction: plan.events.some(({ type }) => type === "decided") ? "+1" : "eyes" };
}

/** Whether a request for changes has nowhere to go just now. */
function mustDefer(decider: Decider, current: CurrentRun, command: RunCommand): boolean {
  const { store, job, input } = decider;
  if (waitingGate(current)) return false;
  const status = statusOf(current.run.state);
  if ((status === "failed" && job?.isWorking) || (status === "completed" && store.thread.pullClosed)) return true;
  return "refused" in planFor(decider, command, input.by);
}

/** Defers a request for changes to the next gate. */
function deferRevision(
  decider: Decider,
  { run: { state } }: CurrentRun,
  { text, fresh }: DecisionRequest,
): InputResponse {
  const { store, input } = decider;
  if (!store.active) return refuseNow(decider);
  const furthest = [...state.visits.values()].reduce((most, { order }) => Math.max(most, order), 0);
  store.record({
    type: "kept",
    kept: { key: input.key, by: input.by, on: input.on, text, fresh, after: furthest },
  });
  return { reaction: "eyes", reply: deferredReply(input.by) };
}
