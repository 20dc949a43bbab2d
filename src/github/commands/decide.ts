import type { Config } from "../../config/config.js";
import type { CommandPlan, RunCommand } from "../../engine/commands.js";
import { freshIn, type Intent, optionNamed } from "../../engine/decide.js";
import { type Access, refusalFor, sameLogin } from "../../engine/gates/approvers.js";
import { bind, type Moment } from "../../engine/gates/binding.js";
import { type WaitingGate, waitingGateOf } from "../../engine/gates/resolve.js";
import { awaited, statusOf, type Visit } from "../../engine/state.js";
import { type Problem, problemOf } from "../../problem.js";
import { isInTeam } from "../client/people.js";
import { openQuestionsReply } from "../render/questions.js";
import { deferredReply, movedProblem, voteReply } from "../render/replies.js";
import { command as typed } from "../render/view.js";
import { differenceOf, liveRules, postedAnnouncements } from "../thread/announcements.js";
import type { Current, Desk } from "../thread/desk.js";
import { votesFor } from "../thread/state.js";
import { carryOut, planFor, recordPlan } from "./carry-out.js";
import { type CommandContext, DONE, type Response, refuse, refuseNow } from "./input.js";
import { leadingCommit } from "./syntax/arguments.js";
import { visibleText } from "./syntax/visible-text.js";

/** Who is deciding, by comment or by review. */
export interface Decider {
  desk: Desk;
  input: { key: string; at: string; by: string; on: number } & (
    | { kind: "comment" | "click" | "review"; id: number }
    | { kind: "kept" }
  );
  access: Access;
  config(): Config;
}

export interface DecisionRequest {
  intent: Intent;
  text: string;
  /** The commit that the decision names. */
  commit?: string;
  fresh?: boolean;
}

export function waitingGate({ run }: Current): WaitingGate | undefined {
  return waitingGateOf(run.state);
}

export function decideByComment(order: CommandContext): Promise<Response> {
  const { name, line, text } = order.command;
  if (name === "choose") {
    const options = (order.desk.current && waitingGate(order.desk.current)?.request.options) ?? [];
    const words = line
      .replace(/[.。]$/, "")
      .replace(/[`"“”]/g, "")
      .split(/\s+/);
    // An option may have several words; whatever follows it is a commit or a remark.
    const length =
      words.findLastIndex((_, last) => optionNamed(options, words.slice(0, last + 1).join(" "))) + 1 || words.length;
    const { commit, rest } = leadingCommit(words.slice(length).join(" ") + text.slice(line.length));
    return decide(order, {
      intent: { verb: "choose", option: words.slice(0, length).join(" ") },
      text: rest.trim(),
      commit,
    });
  }
  const { fresh, rest: words } = freshIn(text);
  const { commit, rest } = name === "approve" ? leadingCommit(text) : { commit: undefined, rest: words };
  return decide(order, {
    intent: { verb: name as "approve" },
    text: rest.trim(),
    commit,
    fresh,
  });
}

export async function decide(decider: Decider, { commit, ...given }: DecisionRequest): Promise<Response> {
  const { desk, input } = decider;
  const { current } = desk;
  if (!current) return refuseNow(desk);
  const command = { ...given, kind: "decide", text: visibleText(given.text) } as const;
  if (command.intent.verb === "revise" && command.text !== "" && mustDefer(desk, current, command, input.by))
    return deferRevision(decider, current, command);
  const plan = await authorise(decider, current, command, commit);
  if (!("events" in plan)) return plan;
  recordPlan(desk, plan);
  return { reaction: plan.events.some(({ type }) => type === "decided") ? "+1" : "eyes" };
}

/**
 * Holds a command to the rules of the gate that it decides, and to the version of it that its sender saw. Returns the
 * plan to record, or the response when there is none: a refusal, or a vote that others must still join.
 */
export async function authorise(
  decider: Decider,
  current: Current,
  command: RunCommand,
  named?: string,
): Promise<CommandPlan | Response> {
  const { desk, input } = decider;
  const plan = planFor(desk, command, input.by);
  const waiting = waitingGate(current);
  // Someone who may not decide the gate hears that first, whatever else is wrong with their decision.
  const gate = "refused" in plan ? command.kind === "decide" && waiting : plan.gate;
  if (!gate) return plan;
  const { count, refusal } = await standing(decider, current, gate);
  if (refusal) return { refused: refusal };
  if ("refused" in plan || !waiting) return plan;

  const sendsBack = plan.events.some(({ type }) => type === "rewound");
  // A request for changes approves nothing, so it holds for whatever version is there.
  if (sendsBack && command.kind === "decide" && command.intent.verb === "revise") return plan;
  const bindingProblem = await findBindingProblem(decider, current, waiting, named, sendsBack);
  if (bindingProblem) return { refused: bindingProblem };
  const choice = plan.passesWith;
  if (choice === undefined) return plan;

  const { path, asking } = waiting;
  const commit = current.branch.shown;
  const review = input.kind === "review" ? input.id : undefined;
  desk.store.record({ type: "voted", vote: { path, asking, commit, by: input.by, choice, review } });
  const votes = votesFor(current.onGitHub, { asking, commit }).filter((vote) => vote.choice === choice);
  const voters = votes.map((vote) => vote.by) as [string, ...string[]];
  if (voters.length < count) return { reaction: "+1", reply: voteReply(voters, count, choice) };
  return planFor(desk, command, ...voters);
}

/** The gate's live rules, as they bear on one person. */
async function standing(
  { desk, input, access, config }: Decider,
  current: Current,
  gate: Visit,
): Promise<{ count: number; refusal?: Problem }> {
  const rules = await liveRules(desk, current, gate, config());
  const refusal = await refusalFor(rules, {
    login: input.by,
    access,
    startedTheRun: sameLogin(current.onGitHub.by, input.by),
    inTeam: (team) => isInTeam(desk.services.api, team, input.by),
  }).catch(problemOf);
  return { count: rules.count ?? 1, refusal };
}

function momentOf({ input }: Decider): Moment {
  return { at: input.at, commentId: input.kind === "comment" || input.kind === "click" ? input.id : undefined };
}

/** Why the decision is not about the version of the gate that is waiting, if it is not. */
async function findBindingProblem(
  decider: Decider,
  current: Current,
  gate: WaitingGate,
  named?: string,
  anyCommit = false,
): Promise<Problem | undefined> {
  const { desk } = decider;
  const head = current.branch.shown;
  const binding = bind(postedAnnouncements(desk, current), { asking: gate.asking, head }, momentOf(decider), named);
  if (binding.kind === "bound" || (binding.kind === "moved" && anyCommit)) return undefined;
  if (binding.kind === "early") {
    const message = `This was sent before the gate "${gate.stepId}" was announced, so it does not count for it.`;
    return { code: "gate.not-announced", message, next: "Read the gate's latest comment, then decide." };
  }
  const seen =
    current.onGitHub.announcements.find(({ commit }) => commit?.startsWith(binding.seen))?.commit ?? binding.seen;
  const difference = head === undefined ? undefined : await differenceOf(desk, current, seen, undefined);
  return movedProblem(desk.site, { ...binding, seen }, head, difference);
}

/** Whether a request for changes has nowhere to go just now. */
function mustDefer(desk: Desk, current: Current, command: RunCommand, by: string): boolean {
  if (waitingGate(current)) return false;
  const status = statusOf(current.run.state);
  if ((status === "failed" && desk.working) || (status === "completed" && desk.thread.pullClosed)) return true;
  return "refused" in planFor(desk, command, by);
}

/** Keeps a request for changes for the next gate. */
function deferRevision(
  { desk, input }: Decider,
  { run: { state } }: Current,
  { text, fresh }: DecisionRequest,
): Response {
  if (!desk.active) return refuseNow(desk);
  const furthest = [...state.visits.values()].reduce((most, { order }) => Math.max(most, order), 0);
  desk.store.record({
    type: "kept",
    kept: { key: input.key, by: input.by, on: input.on, text, fresh, after: furthest },
  });
  return { reaction: "eyes", reply: deferredReply(input.by) };
}

export function answer(order: CommandContext): Response {
  const { desk, input, command } = order;
  const { current } = desk;
  const visit = current && awaited(current.run.state);
  if (!current || visit?.request.kind !== "questions") return refuseNow(desk);
  if (bind(postedAnnouncements(desk, current), { asking: visit.asking }, momentOf(order)).kind === "early") {
    return refuse(
      "answer.early",
      "This was sent before the open questions were asked.",
      "Read them, then answer again.",
    );
  }
  const response = carryOut(desk, { kind: "answer", text: visibleText(command.text) }, input.by, {
    reaction: "rocket",
  });
  if ("refused" in response || !current.run.state.stop) return response;
  const answered = new Set(visit.answers?.keys());
  return { reaction: "+1", reply: openQuestionsReply(desk.site, visit.request.questions, answered) };
}

export async function override(order: CommandContext): Promise<Response> {
  const { desk, input, command, access } = order;
  if (access !== "admin")
    return refuse("access.not-admin", "Only an admin can override.", "Ask one, or decide the gate as usual.");
  const { commit: named, rest } = leadingCommit(visibleText(command.text));
  const reason = rest.trim();
  if (reason === "")
    return refuse(
      "override.reason-missing",
      "An override needs a reason for the record.",
      `Send ${typed(desk.site, "override <reason>")}.`,
    );
  const { current } = desk;
  if (!current || desk.working) return refuseNow(desk);
  const gate = waitingGate(current);
  const commit = current.branch.shown;
  if (gate) {
    const bindingProblem = await findBindingProblem(order, current, gate, named);
    if (bindingProblem) return { refused: bindingProblem };
    return carryOut(desk, { kind: "override", reason }, input.by, DONE);
  }
  if (statusOf(current.run.state) === "running" || commit === undefined) return refuseNow(desk);
  // No announcement says which commit the admin saw, so they must name it.
  if (named === undefined || !commit.startsWith(named)) {
    const again = typed(desk.site, `override ${commit.slice(0, 7)} <reason>`);
    return refuse(
      "override.commit-missing",
      "No gate is waiting, so this would pass the whole roll-up for one commit.",
      `To do that for the current one, send ${again}.`,
    );
  }
  desk.store.record({ type: "overridden", by: input.by, reason, commit });
  return DONE;
}
