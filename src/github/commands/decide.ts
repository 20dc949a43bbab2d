import { freshIn, type Intent, optionNamed } from "../../engine/decide.js";
import type { GateRequest } from "../../engine/events.js";
import { type WaitingGate, waitingGateOf } from "../../engine/gates/resolve.js";
import { keepIn } from "../../engine/staleness/keep.js";
import type { RunState, Visit } from "../../engine/state.js";
import { findLastWriter } from "../../engine/writers.js";
import { wentBackReply } from "../render/revisions.js";
import type { CurrentRun } from "../thread/current-run.js";
import { authorise } from "./authorise.js";
import { recordPlan } from "./carry-out.js";
import { type CommandContext, type Decider, findUnmerged, type InputResponse, refuseNow } from "./input.js";
import { listGateSteps, listNamedGates } from "./named-gates.js";
import { deferRevision, findPassedGate, routeRevision } from "./revise.js";
import { splitOption } from "./syntax/option.js";
import { readTarget } from "./syntax/target.js";
import { visibleText } from "./syntax/visible-text.js";

export interface DecisionRequest {
  intent: Intent;
  /** Only what was visible. */
  text: string;
  /** The commit that the decision names. */
  commit?: string;
  /** The id of the gate that it names. */
  gate?: string;
  /** The files of a review's inline comments. */
  files?: string[];
  fresh?: boolean;
}

export function waitingGate({ run }: CurrentRun): WaitingGate | undefined {
  return waitingGateOf(run.state);
}

export function decideByComment(context: CommandContext): Promise<InputResponse> {
  const { store, command } = context;
  const gates = listNamedGates(store.current);
  if (command.name === "choose") {
    const options = (store.current && waitingGate(store.current)?.request.options) ?? [];
    const { option, after } = splitOption(command, options);
    const { rest, ...target } = readTarget(after, gates, { text: "reason", bareCommit: true });
    return decide(context, { intent: { verb: "choose", option }, text: visibleText(rest), ...target });
  }
  const verb = command.name as "approve" | "reject" | "revise";
  const approves = verb === "approve";
  const { rest, ...target } = readTarget(command, gates, {
    text: approves ? "remark" : "reason",
    bareCommit: approves,
  });
  const { fresh, rest: text } = freshIn(rest);
  return decide(context, { intent: { verb }, text: visibleText(text), fresh, ...target });
}

export async function decide(
  decider: Decider,
  { commit, gate, files, ...given }: DecisionRequest,
): Promise<InputResponse> {
  const { store, input } = decider;
  const { current } = store;
  if (!current || !findUnmerged(decider)) return refuseNow(decider);
  const { state } = current.run;
  // Nobody who says what is wrong with finished work means to throw its approvals away.
  const isLateReason = given.intent.verb === "reject" && given.text !== "" && !store.active && findLastWriter(state);
  const intent: Intent = isLateReason ? { verb: "revise" } : given.intent;
  const passedGate = sendsBackAt(state, gate, intent);
  const asked = { ...given, kind: "decide", intent, passedGate } as const;
  const isRevision = (intent.verb === "revise" || passedGate !== undefined) && asked.text !== "";
  const route = isRevision ? routeRevision(decider, current, asked, { gate, files }) : {};
  if (route === "later") return deferRevision(decider, current, asked, { gate, files });
  const command = { ...asked, ...route };
  const { keep } = keepIn(command.text);
  const wasWaiting = waitingGate(current) !== undefined;
  const plan = await authorise(decider, current, command, {
    commit,
    gate,
    retype: (target) => retypeDecision(intent, `${given.fresh ? "--fresh " : ""}${target}${keep ? " --keep" : ""}`),
    fitsGate: (id) => intent.verb !== "choose" || hasOption(current, id, intent.option),
  });
  if (!("events" in plan)) return plan;
  const rewound = plan.events.find((event) => event.type === "rewound");
  const step = rewound?.feedback && state.visits.get(rewound.path);
  // Only at the waiting gate does the sender know where the request goes.
  const needsReply = !wasWaiting || passedGate !== undefined || route.target !== undefined;
  recordPlan(current, plan);
  return {
    reaction: rewound?.feedback ? "eyes" : "+1",
    reply: needsReply && step ? wentBackReply(input.by, step, passedGate) : undefined,
  };
}

/** The passed gate of this id, if the intent would have sent its work back. */
function sendsBackAt(state: RunState, id: string | undefined, { verb }: Intent): Visit | undefined {
  const gate = findPassedGate(state, id);
  const rejectionRevises = (gate?.request as GateRequest | undefined)?.onReject === "revise";
  return verb === "revise" || (verb === "reject" && rejectionRevises) ? gate : undefined;
}

function retypeDecision(intent: Intent, target: string): string {
  if (intent.verb === "choose") return `choose ${intent.option} ${target}`;
  const text = { approve: "", reject: ": <reason>", revise: ": <what to change>" }[intent.verb];
  return `${intent.verb} ${target}${text}`;
}

function hasOption({ bundle }: CurrentRun, gate: string, option: string): boolean {
  return listGateSteps(bundle).some(({ id, options }) => id === gate && optionNamed(options, option) !== undefined);
}
