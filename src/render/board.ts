import { laneOf, offeredActions } from "../engine/board.js";
import type { GateRequest } from "../engine/events.js";
import type { Visit } from "../engine/state.js";
import { withheldAt } from "../gates/resolve.js";
import { choices } from "./gate.js";
import { code, inline } from "./inert.js";
import { command, mention, type RunView } from "./view.js";

/** All that people may type now, as list items: the waiting gate's choices, and the lane's actions. */
export function offers(view: RunView, gate?: Visit): { decisions: string[]; actions: string[] } {
  const { site, state, bundle } = view;
  const decisions = gate ? choices(site, gate.request as GateRequest, withheldAt(bundle.root, gate)) : [];
  const actions = offeredActions(state, bundle.root).map(({ command: name, about, needsText }) => {
    return `- ${command(site, needsText ? `${name} <text>` : name)} ${inline(about.replace(/^./, (first) => first.toLowerCase()))}`;
  });
  return { decisions, actions };
}

export function laneLine({ state, bundle }: RunView): string | undefined {
  const lane = laneOf(state, bundle.root);
  return lane && `Lane: **${inline(lane.name)}**`;
}

export function resetReply(to: string, left: readonly string[]): string | undefined {
  if (left.length === 0) return undefined;
  const files = left.slice(0, 20).map(code).join(", ");
  return `${mention(to)} The reset left ${files} unchanged, because a person has edited the same lines since. Tidy that by hand if you need to.`;
}

export function droppedReply(to: string): string {
  return `${mention(to)} The work that your kept request was about has been reset, so the request is dropped. Send it again if it still applies.`;
}
