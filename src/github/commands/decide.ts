import type { Config } from "../../config/config.js";
import { approvingOption, eventFor, freshIn, type Intent, isRejection, optionNamed } from "../../engine/decide.js";
import type { GateRequest } from "../../engine/events.js";
import { type Access, refusalFor, sameLogin } from "../../engine/gates/approvers.js";
import { bind, type Moment } from "../../engine/gates/binding.js";
import { passes, resolveAt } from "../../engine/gates/resolve.js";
import { lastGate } from "../../engine/gates/verdicts.js";
import { awaited, currentVisit, statusOf, type Visit } from "../../engine/state.js";
import { type Problem, problemOf } from "../../problem.js";
import { isInTeam } from "../client/people.js";
import { openQuestionsReply } from "../render/questions.js";
import { deferredReply, movedProblem, voteReply } from "../render/replies.js";
import { command as typed } from "../render/view.js";
import { differenceOf, liveRules, postedAnnouncements } from "../thread/announcements.js";
import type { Current, Desk } from "../thread/desk.js";
import { votesFor } from "../thread/state.js";
import { type CommandContext, DONE, type Response, refuse, refuseNow } from "./input.js";
import { parseAnswers } from "./syntax/answers.js";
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

type Gate = Visit & { request: GateRequest; asking: number };

export function waitingGate({ run }: Current): Gate | undefined {
  const visit = awaited(run.state);
  return visit?.request.kind === "gate" ? (visit as Gate) : undefined;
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

export async function decide(decider: Decider, given: DecisionRequest): Promise<Response> {
  const { desk, input } = decider;
  const decision = { ...given, text: visibleText(given.text) };
  const { current } = desk;
  const gate = current && waitingGate(current);
  if (!current) return refuseNow(desk);
  if (!gate)
    return decision.intent.verb === "revise" ? reviseBetweenGates(decider, current, decision) : refuseNow(desk);

  const { count, refusal } = await standing(decider, current, gate);
  if (refusal) return { refused: refusal };
  const resolution = resolveAt(current.run.state, current.bundle.root, gate, decision.intent, decision.text);
  if ("problem" in resolution) return { refused: resolution.problem };
  // A request for changes approves nothing, so it holds for whatever version is there.
  const unbound = "rework" in resolution && decision.intent.verb === "revise";
  const bindingProblem = unbound
    ? undefined
    : await findBindingProblem(decider, current, gate, decision.commit, "rework" in resolution);
  if (bindingProblem) return { refused: bindingProblem };

  const commit = current.branch.shown;
  let by = [input.by];
  if (passes(resolution)) {
    const review = input.kind === "review" ? input.id : undefined;
    const { path, asking } = gate;
    desk.store.record({
      type: "voted",
      vote: { path, asking, commit, by: input.by, choice: resolution.choice, review },
    });
    by = votesFor(current.onGitHub, { asking, commit })
      .filter(({ choice }) => choice === resolution.choice)
      .map((vote) => vote.by);
    if (by.length < count) return { reaction: "+1", reply: voteReply(by, count, resolution.choice) };
  }
  const { text, fresh } = decision;
  current.run.record(eventFor(gate.path, resolution, { by, via: "person", text: text || undefined, commit, fresh }));
  return { reaction: "choice" in resolution ? "+1" : "eyes" };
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
  gate: Gate,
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

/** With no gate waiting, a request for changes is kept for the next one, or goes to the step that failed or the last gate. */
async function reviseBetweenGates(
  decider: Decider,
  current: Current,
  { text, fresh }: DecisionRequest,
): Promise<Response> {
  const { desk, input } = decider;
  const { state } = current.run;
  const status = statusOf(state);
  if (text === "")
    return refuse("gate.reason-missing", "The agent needs to know what to change.", "Say it after the command.");
  const failed = status === "failed" && !desk.working ? currentVisit(state) : undefined;
  const gate = status === "completed" && !desk.thread.pullClosed ? lastGate(state) : undefined;
  const agentFailed = failed?.stepType === "prompt" || failed?.stepType === "command";
  const rework = agentFailed ? failed.path : (gate?.request as GateRequest | undefined)?.rework;
  if (rework !== undefined) {
    const refusal = gate && (await standing(decider, current, gate)).refusal;
    if (refusal) return { refused: refusal };
    current.run.record({ type: "rewound", path: rework, feedback: { by: [input.by], text, fresh } });
    return { reaction: "eyes" };
  }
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
  const { questions } = visit.request;
  const parsed = parseAnswers(visibleText(command.text), questions, visit.answers?.keys());
  if ("problem" in parsed) return { refused: parsed.problem };
  current.run.record({ type: "answered", path: visit.path, answers: parsed.answers, by: input.by });
  if (!current.run.state.stop) return { reaction: "rocket" };
  return { reaction: "+1", reply: openQuestionsReply(desk.site, questions, new Set(visit.answers?.keys())) };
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
    const { options } = gate.request;
    const choice = approvingOption(options) ?? options.find((option) => !isRejection(option));
    if (choice === undefined)
      return refuse("gate.no-such-option", "This gate has no option that passes it.", "Choose one of its options.");
    current.run.record(eventFor(gate.path, { choice }, { by: [input.by], via: "override", text: reason, commit }));
    return DONE;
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
