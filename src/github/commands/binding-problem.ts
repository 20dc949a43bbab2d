import { bind, type Moment } from "../../engine/gates/binding.js";
import type { WaitingGate } from "../../engine/gates/resolve.js";
import type { Problem } from "../../problem.js";
import { movedProblem } from "../render/replies.js";
import { differenceOf, postedAnnouncements } from "../thread/announcements.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Decider } from "./input.js";

export function momentOf({ input }: Decider): Moment {
  return { at: input.at, commentId: input.kind === "comment" || input.kind === "click" ? input.id : undefined };
}

/** Why the decision is not about the version of the gate that is waiting, if it is not. */
export async function findBindingProblem(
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
