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
import type { CurrentRun } from "../thread/current-run.js";
import { votesFor } from "../thread/state.js";
import { carryOut, planFor, recordPlan } from "./carry-out.js";
import { type CommandContext, type DecideContext, DONE, type InputResponse, refuse, refuseNow } from "./input.js";
import { leadingCommit } from "./syntax/arguments.js";
import { visibleText } from "./syntax/visible-text.js";

/** Who is deciding, by comment or by review. */
export interface Decider extends DecideContext {
  input: { key: string; at: string; by: string; on: number } & (
    | { kind: "comment" | "click" | "review"; id: number }
    | { kind: "deferred" }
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

/**
 * Holds a command to the rules of the gate that it decides, and to the version of it that its sender saw. Returns the
 * plan to record, or the response when there is none: a refusal, or a vote that others must still join.
 */
export async function authorise(
  decider: Decider,
  current: CurrentRun,
  command: RunCommand,
  named?: string,
): Promise<CommandPlan | InputResponse> {
  const { store, input } = decider;
  const plan = planFor(decider, command, input.by);
  const waiting = waitingGate(current);
  // Someone who may not decide the gate hears that first, whatever else is wrong with their decision.
  const gate = "refused" in plan ? command.kind === "decide" && waiting : plan.gate;
  if (!gate) return plan;
  const { count, refusal } = await checkApprover(decider, current, gate);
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
  store.record({ type: "voted", vote: { path, asking, commit, by: input.by, choice, review } });
  const votes = votesFor(current.onGitHub, { asking, commit }).filter((vote) => vote.choice === choice);
  const voters = votes.map((vote) => vote.by) as [string, ...string[]];
  if (voters.length < count) return { reaction: "+1", reply: voteReply(voters, count, choice) };
  return planFor(decider, command, ...voters);
}

/** The gate's live rules, as they bear on one person. */
async function checkApprover(
  { services, input, access, config }: Decider,
  current: CurrentRun,
  gate: Visit,
): Promise<{ count: number; refusal?: Problem }> {
  const rules = await liveRules(services, current, gate, config());
  const refusal = await refusalFor(rules, {
    login: input.by,
    access,
    startedTheRun: sameLogin(current.onGitHub.by, input.by),
    inTeam: (team) => isInTeam(services.api, team, input.by),
  }).catch(problemOf);
  return { count: rules.count ?? 1, refusal };
}

function momentOf({ input }: Decider): Moment {
  return { at: input.at, commentId: input.kind === "comment" || input.kind === "click" ? input.id : undefined };
}

/** Why the decision is not about the version of the gate that is waiting, if it is not. */
async function findBindingProblem(
  decider: Decider,
  current: CurrentRun,
  gate: WaitingGate,
  named?: string,
  anyCommit = false,
): Promise<Problem | undefined> {
  const { services, store, reader } = decider;
  const head = current.branch.shown;
  const binding = bind(
    postedAnnouncements(store.thread, reader),
    { asking: gate.asking, head },
    momentOf(decider),
    named,
  );
  if (binding.kind === "bound" || (binding.kind === "moved" && anyCommit)) return undefined;
  if (binding.kind === "early") {
    const message = `This was sent before the gate "${gate.stepId}" was announced, so it does not count for it.`;
    return { code: "gate.not-announced", message, next: "Read the gate's latest comment, then decide." };
  }
  const seen =
    current.onGitHub.announcements.find(({ commit }) => commit?.startsWith(binding.seen))?.commit ?? binding.seen;
  const difference = head === undefined ? undefined : await differenceOf(services.repository, current, seen, undefined);
  return movedProblem(reader.site, { ...binding, seen }, head, difference);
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

export function answer(context: CommandContext): InputResponse {
  const { store, reader, input, command } = context;
  const { current } = store;
  const visit = current && awaited(current.run.state);
  if (!current || visit?.request.kind !== "questions") return refuseNow(context);
  if (bind(postedAnnouncements(store.thread, reader), { asking: visit.asking }, momentOf(context)).kind === "early") {
    return refuse(
      "answer.early",
      "This was sent before the open questions were asked.",
      "Read them, then answer again.",
    );
  }
  const response = carryOut(context, { kind: "answer", text: visibleText(command.text) }, input.by, {
    reaction: "rocket",
  });
  if ("refused" in response || !current.run.state.stop) return response;
  const answered = new Set(visit.answers?.keys());
  return { reaction: "+1", reply: openQuestionsReply(reader.site, visit.request.questions, answered) };
}

export async function override(context: CommandContext): Promise<InputResponse> {
  const { store, reader, job, input, command, access } = context;
  if (access !== "admin")
    return refuse("access.not-admin", "Only an admin can override.", "Ask one, or decide the gate as usual.");
  const { commit: named, rest } = leadingCommit(visibleText(command.text));
  const reason = rest.trim();
  if (reason === "")
    return refuse(
      "override.reason-missing",
      "An override needs a reason for the record.",
      `Send ${typed(reader.site, "override <reason>")}.`,
    );
  const { current } = store;
  if (!current || job?.isWorking) return refuseNow(context);
  const gate = waitingGate(current);
  const commit = current.branch.shown;
  if (gate) {
    const bindingProblem = await findBindingProblem(context, current, gate, named);
    if (bindingProblem) return { refused: bindingProblem };
    return carryOut(context, { kind: "override", reason }, input.by, DONE);
  }
  if (statusOf(current.run.state) === "running" || commit === undefined) return refuseNow(context);
  // No announcement says which commit the admin saw, so they must name it.
  if (named === undefined || !commit.startsWith(named)) {
    const again = typed(reader.site, `override ${commit.slice(0, 7)} <reason>`);
    return refuse(
      "override.commit-missing",
      "No gate is waiting, so this would pass the whole roll-up for one commit.",
      `To do that for the current one, send ${again}.`,
    );
  }
  store.record({ type: "overridden", by: input.by, reason, commit });
  return DONE;
}
