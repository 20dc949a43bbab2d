import { isWaitingForCi } from "../../engine/ci-wait.js";
import { hasEnded, statusOf } from "../../engine/state.js";
import { isPassing } from "../client/api.js";
import { accessOf } from "../client/people.js";
import { applyInputs } from "../commands/apply-inputs.js";
import { cancelRun } from "../commands/control.js";
import { decide, waitingGate } from "../commands/decide.js";
import type { DecideContext } from "../commands/input.js";
import type { Statuses } from "../publish/statuses.js";
import { refusalReply } from "../render/replies.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { DeferredRevision } from "../thread/events.js";
import { needsWork } from "../thread/run-standing.js";
import { reopenStaleWork } from "../thread/staleness.js";
import { announce, foldAway } from "./announce.js";
import { applyBaseChange } from "./base-change.js";
import { answerCi } from "./ci.js";
import { watchCi } from "./ci-as-checks.js";
import { enqueueCompletion } from "./completion.js";
import { isLastTry } from "./lease.js";
import { enqueueAutoMergeOff } from "./merge.js";

/**
 * Brings the journal up to date with what people did, and queues what is then to be said. No step runs here. Returns the
 * error that has kept an input waiting, if one has.
 */
export async function applyPending(context: DecideContext, statuses: Statuses): Promise<unknown> {
  const { store, job } = context;
  if (store.current?.onGitHub.retargeted && !store.thread.pullClosed && !job?.isWorking)
    await applyBaseChange(store, store.current);
  const error = await applyInputs(context);
  const { current, thread } = store;
  if (current && !thread.pullClosed && !job?.isWorking) await applyToStoppedRun(context, current, statuses);
  return error;
}

async function applyToStoppedRun(context: DecideContext, current: CurrentRun, statuses: Statuses): Promise<void> {
  const { services, store, reader } = context;
  const { run, branch, onGitHub } = current;
  if (branch.deleted) {
    cancelRun(context, "its branch was deleted");
    return;
  }
  enqueueAutoMergeOff(store, current);
  if (hasEnded(run.state)) foldAway(store, reader, onGitHub.announcements.at(-1));
  if (isWaitingForCi(run.state)) await watchCi(services, store, reader.site);
  if (needsWork(current) || !["waiting", "completed"].includes(statusOf(run.state))) return;

  await reopenStaleWork(current);
  await applyDeferredRevisions(context, current);
  await answerCi(services, store, reader.site);
  enqueueAutoMergeOff(store, current);
  const status = statusOf(run.state);
  if (status === "waiting") await announce(services, store, reader);
  if (status === "completed") await enqueueCompletion(services, store, reader.site, statuses);
}

/** Requests for changes that came in while a step worked take effect now, all in one round. */
async function applyDeferredRevisions(context: DecideContext, current: CurrentRun): Promise<void> {
  const { services, store, reader } = context;
  const { run, onGitHub } = current;
  const live = onGitHub.deferredRevisions.length > 0 ? await reader.liveConfig() : undefined;
  if (!live || "problem" in live) return;
  const isDue = ({ after, gate }: DeferredRevision): boolean => {
    const waiting = waitingGate(current);
    if (!waiting) return statusOf(run.state) === "completed";
    return waiting.order >= after || waiting.stepId === gate;
  };
  for (;;) {
    const due = onGitHub.deferredRevisions.filter(isDue);
    // Requests about the waiting gate go first, since going back to an earlier one would hand them to the wrong step.
    const next = due.find((revision) => revision.gate === undefined) ?? due[0];
    if (!next) return;
    const { key, by, on, fresh, gate } = next;
    const theirs = onGitHub.deferredRevisions.filter((revision) => revision.by === by && revision.gate === gate);
    const access = await accessOf(services.api, by).catch((error) => {
      if (isPassing(error) && !isLastTry(store)) throw error;
      // They had write access when the request was kept. Dropping it could let the run merge without their change.
      return "write" as const;
    });
    const input = { kind: "deferred", key, by, on, at: run.state.updatedAt } as const;
    const text = theirs.map((revision) => revision.text).join("\n\n");
    const response =
      access === "none"
        ? {}
        : await decide(
            { ...context, input, access, config: () => live.config },
            { intent: { verb: "revise" }, text, fresh, gate },
          );
    for (const revision of theirs) store.record({ type: "taken", key: revision.key });
    if ("refused" in response)
      store.enqueue(`dropped-${key}`, { kind: "comment", on, body: refusalReply(by, response.refused) });
  }
}
