import type { CommandPlan } from "../../engine/commands.js";
import { waitingGateOf } from "../../engine/gates/resolve.js";
import { findRevisionTarget, isBetweenSteps, type RevisionTarget } from "../../engine/revision-target.js";
import { findRestart } from "../../engine/staleness/documents.js";
import { statusOf } from "../../engine/state.js";
import { isPassing } from "../client/api.js";
import { accessOf } from "../client/people.js";
import { authorise } from "../commands/authorise.js";
import { recordPlan } from "../commands/carry-out.js";
import type { DecideContext } from "../commands/input.js";
import { isForWaitingGate } from "../commands/revise.js";
import { refusalReply } from "../render/replies.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { DeferredRevision } from "../thread/events.js";
import { isLastTry } from "./lease.js";

interface DueRevision {
  revision: DeferredRevision;
  /** Without one, the request is a decision at the waiting gate, or on the finished run. */
  target?: RevisionTarget;
}

/** The waiting requests for changes whose step the run has reached, the latest step's first. */
export function listDueRevisions(current: CurrentRun): DueRevision[] {
  const { bundle, run, onGitHub } = current;
  const { state } = run;
  const waiting = waitingGateOf(state);
  const due = onGitHub.deferredRevisions.flatMap((revision): DueRevision[] => {
    const { gate, after } = revision;
    const isCompleted = statusOf(state) === "completed";
    if (!waiting && !isCompleted && (state.stop || !isBetweenSteps(state))) return [];
    if (waiting && isForWaitingGate(current, waiting, revision))
      return waiting.order >= after || waiting.stepId === gate ? [{ revision }] : [];
    const target = findRevisionTarget(bundle, state, revision);
    return target || isCompleted ? [{ revision, target }] : [];
  });
  const orderOf = ({ target }: DueRevision): number => target?.step.order ?? state.length;
  const first = due.sort((a, b) => orderOf(b) - orderOf(a)).at(-1)?.target?.step;
  // A loop that comes after the first of these steps starts over, and may never reach the round that a request was for.
  return due.map(({ revision, target }) => ({
    revision,
    target: target && first ? { ...target, step: findRestart(state, target.step, first) } : target,
  }));
}

/** Those requests take effect together. Each step gets its own when the run comes to it again. */
export async function applyDeferredRevisions(context: DecideContext, current: CurrentRun): Promise<void> {
  const { services, store, reader } = context;
  const due = listDueRevisions(current);
  const live = due.length > 0 ? await reader.liveConfig() : undefined;
  if (!live || "problem" in live) return;
  // All are planned first, since going back takes away the visits that the next request is planned on.
  const planned: { revision: DeferredRevision; plan: Awaited<ReturnType<typeof authorise>> }[] = [];
  for (const { revision, target } of due) {
    const { key, by, on, text, fresh } = revision;
    const access = await accessOf(services.api, by).catch((error) => {
      if (isPassing(error) && !isLastTry(store)) throw error;
      // They had write access when the request was kept. Dropping it could let the run merge without their change.
      return "write" as const;
    });
    const input = { kind: "deferred", key, by, on, at: current.run.state.updatedAt } as const;
    const command = { kind: "decide", intent: { verb: "revise" }, text, fresh, target } as const;
    const retype = (gate: string): string => `revise ${gate}: <what to change>`;
    const plan =
      access === "none"
        ? {}
        : await authorise({ ...context, input, access, config: () => live.config }, current, command, { retype });
    planned.push({ revision, plan });
    // A gate with its own `revise` option takes one decision, so the other requests wait for what follows it.
    if ("events" in plan && !goesBack(plan)) break;
  }
  for (const { revision, plan } of planned) {
    const { key, by, on } = revision;
    if ("events" in plan && !fitsRun(current, plan)) continue;
    if ("events" in plan) recordPlan(current, plan);
    store.record({ type: "taken", key });
    if ("refused" in plan)
      store.enqueue(`dropped-${key}`, { kind: "comment", on, body: refusalReply(by, plan.refused) });
  }
}

function goesBack({ events }: CommandPlan): boolean {
  return events.some(({ type }) => type === "rewound");
}

/** False when an earlier request has taken the run back past the plan's step. The request then waits for that step. */
function fitsRun({ run: { state } }: CurrentRun, { events }: CommandPlan): boolean {
  return events.every((event) => {
    if (event.type === "rewound") return state.visits.has(event.path) || state.feedback.has(event.path);
    return event.type !== "decided" || state.visits.has(event.path);
  });
}
