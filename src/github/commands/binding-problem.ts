import { bind } from "../../engine/gates/binding.js";
import type { WaitingGate } from "../../engine/gates/resolve.js";
import type { Problem } from "../../problem.js";
import { notAnnouncedProblem, notThisGateProblem, type Retype, unnamedGateProblem } from "../render/binding.js";
import { movedProblem } from "../render/replies.js";
import { differenceOf, postedAnnouncements } from "../thread/announcements.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Decider } from "./input.js";
import { readStepId } from "./named-gates.js";
import { findOtherAnnouncement, momentOf } from "./other-announcement.js";
import type { Target } from "./syntax/target.js";

/** What a decision says about the gate that it is for. */
export interface Aim extends Target {
  retype: Retype;
  /** Whether the command could have been given at an earlier gate at all. By default it could. */
  fitsGate?(stepId: string): boolean;
}

/** The refusal for a command that names a gate other than the waiting one. */
export function findWrongGateProblem(
  { reader }: Decider,
  { onGitHub }: CurrentRun,
  waiting: WaitingGate,
  { gate, retype }: Aim,
): Problem | undefined {
  if (gate === undefined || gate === waiting.stepId) return undefined;
  const wasShown = onGitHub.announcements.some((announcement) => readStepId(announcement) === gate);
  return notThisGateProblem(reader.site, { gate, wasShown }, waiting, retype);
}

/** Why the decision is not about the version of the gate that is waiting, if it is not. */
export async function findBindingProblem(
  decider: Decider,
  current: CurrentRun,
  gate: WaitingGate,
  aim: Aim,
  sendsBack = false,
): Promise<Problem | undefined> {
  const { services, store, reader } = decider;
  const head = current.branch.shown;
  const posted = postedAnnouncements(store.thread, reader);
  const binding = bind(posted, { asking: gate.asking, head }, momentOf(decider), aim.commit);
  if (binding.kind === "early") return notAnnouncedProblem(reader.site, gate, aim.retype);
  if (binding.kind === "bound" || sendsBack) return findUnnamedGateProblem(decider, current, gate, aim, sendsBack);
  const seen =
    current.onGitHub.announcements.find(({ commit }) => commit?.startsWith(binding.seen))?.commit ?? binding.seen;
  const difference = head === undefined ? undefined : await differenceOf(services.repository, current, seen, undefined);
  // Not every command takes a commit without a gate's name before it.
  const retype: Retype = (commit) => aim.retype(`${gate.stepId} ${commit}`.trim());
  return movedProblem(reader.site, { ...binding, seen }, head, retype, difference);
}

/** The refusal for a command that may be meant for an earlier announcement, and names nothing that rules it out. */
export function findUnnamedGateProblem(
  decider: Decider,
  current: CurrentRun,
  gate: WaitingGate,
  aim: Aim,
  sendsBack: boolean,
): Problem | undefined {
  const other = findOtherAnnouncement(decider, current, gate, sendsBack);
  if (!other || aim.fitsGate?.(other.stepId) === false) return undefined;
  const head = current.branch.shown;
  const isSameGate = other.stepId === gate.stepId;
  const isSameCommit = other.commit === head;
  // Every version of a gate is sent back to the same step.
  if (isSameGate && sendsBack) return undefined;
  if (aim.commit !== undefined && !isSameCommit) return undefined;
  const needsCommit = isSameGate && !isSameCommit && head !== undefined;
  if (aim.gate !== undefined && !needsCommit) return undefined;
  const meant = { ...other, sendsBack };
  return unnamedGateProblem(decider.reader.site, meant, gate, needsCommit ? head : undefined, aim.retype);
}
