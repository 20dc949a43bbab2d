import type { CommandPlan, RunCommand } from "../../engine/commands.js";
import type { GateRequest } from "../../engine/events.js";
import { refusalFor, sameLogin } from "../../engine/gates/approvers.js";
import { type WaitingGate, waitingGateOf } from "../../engine/gates/resolve.js";
import { type Problem, problemOf } from "../../problem.js";
import { isInTeam } from "../client/people.js";
import { voteReply } from "../render/replies.js";
import { liveRules, liveRulesOfStep } from "../thread/announcements.js";
import type { CurrentRun } from "../thread/current-run.js";
import { votesFor } from "../thread/state.js";
import { type Aim, findBindingProblem, findUnnamedGateProblem, findWrongGateProblem } from "./binding-problem.js";
import { planFor } from "./carry-out.js";
import type { Decider, InputResponse } from "./input.js";
import { sawSameItems } from "./item-choices.js";
import { findUnusableDecision } from "./unusable-decision.js";

/**
 * Holds a command to the rules of the gate that it decides, and to the version of it that its sender saw. Returns the
 * plan to record, or the response when there is none: a refusal, or a vote that others must still join.
 */
export async function authorise(
  decider: Decider,
  current: CurrentRun,
  command: RunCommand,
  aim: Aim,
): Promise<CommandPlan | InputResponse> {
  const { services, store, input, config } = decider;
  const plan = planFor(decider, command, input.by);
  if (command.kind === "decide" && command.target) {
    const { gate } = command.target;
    const rules = gate && (await liveRulesOfStep(services, current, gate, config()));
    const refusal = rules && (await checkApprover(decider, current, rules));
    return refusal ? { refused: refusal } : plan;
  }
  const waiting = waitingGateOf(current.run.state);
  const goesBack = command.kind === "decide" && command.passedGate !== undefined;
  const wrongGate = waiting && !goesBack && findWrongGateProblem(decider, current, waiting, aim);
  if (wrongGate) return { refused: wrongGate };
  // Someone who may not decide the gate hears that first, whatever else is wrong with their decision.
  const gate = "refused" in plan ? command.kind === "decide" && (command.passedGate ?? waiting) : plan.gate;
  if (!gate) return plan;
  const rules = await liveRules(services, current, gate, config());
  const refusal = await checkApprover(decider, current, rules);
  if (refusal) return { refused: refusal };
  if ("refused" in plan || !waiting || goesBack) return plan;

  const sendsBack = plan.events.some(({ type }) => type === "rewound");
  const isRevision = sendsBack && command.kind === "decide" && command.intent.verb === "revise";
  // A request for changes approves nothing, so it holds for whatever version is there. A review's commit and comments
  // have told already which gate it is about.
  if (isRevision && input.kind === "review") return plan;
  const choice = plan.passesWith;
  const isInSeries = choice !== undefined && !aim.commit && sawSameItems(decider, current, waiting, choice);
  const bindingProblem = isRevision
    ? findUnnamedGateProblem(decider, current, waiting, aim, true)
    : !isInSeries && (await findBindingProblem(decider, current, waiting, aim, sendsBack));
  if (bindingProblem) return { refused: bindingProblem };
  const unusable = findUnusableDecision(current, waiting, plan);
  if (unusable) return { refused: unusable };
  if (choice === undefined) return plan;

  const { path, asking } = waiting;
  const commit = current.branch.shown;
  const review = input.kind === "review" ? input.id : undefined;
  await noteUnannouncedVersion(decider, current, waiting);
  store.record({ type: "voted", vote: { path, asking, commit, by: input.by, choice, review } });
  const votes = votesFor(current.onGitHub, { asking, commit }).filter((vote) => vote.choice === choice);
  const voters = votes.map((vote) => vote.by) as [string, ...string[]];
  const count = rules.count ?? 1;
  if (voters.length < count) return { reaction: "+1", reply: voteReply(voters, count, choice) };
  return planFor(decider, command, ...voters);
}

/** Why a gate's rules refuse this person, if they do. */
function checkApprover(
  { services, input, access }: Decider,
  current: CurrentRun,
  rules: GateRequest["approvers"],
): Promise<Problem | undefined> {
  return refusalFor(rules, {
    login: input.by,
    access,
    startedTheRun: sameLogin(current.onGitHub.by, input.by),
    inTeam: (team) => isInTeam(services.api, team, input.by),
  }).catch(problemOf);
}

/** An approval may name a commit that no announcement has. The base could change before the gate's step ends. */
async function noteUnannouncedVersion(
  { store }: Decider,
  { branch, onGitHub }: CurrentRun,
  gate: WaitingGate,
): Promise<void> {
  const commit = branch.shown;
  if (commit === undefined || onGitHub.announcements.at(-1)?.commit === commit) return;
  const fork = await branch.target.forkOf(commit);
  if (fork) store.note({ type: "judged", path: gate.path, commit, fork });
}
