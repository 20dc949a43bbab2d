import { isWaitingForCi } from "../../engine/ci-wait.js";
import { waitingGateOf } from "../../engine/gates/resolve.js";
import { hasEnded, statusOf } from "../../engine/state.js";
import { applyInputs } from "../commands/apply-inputs.js";
import { cancelRun } from "../commands/control.js";
import { applyHints } from "../commands/hint.js";
import type { DecideContext } from "../commands/input.js";
import type { Statuses } from "../publish/statuses.js";
import type { CurrentRun } from "../thread/current-run.js";
import { leaveIfOver } from "../thread/one-off.js";
import { isAbandoned, needsWork } from "../thread/run-standing.js";
import { reopenStaleWork } from "../thread/staleness.js";
import { announce, foldAway } from "./announce.js";
import { applyBaseChange } from "./base-change.js";
import { answerCi } from "./ci.js";
import { watchCi } from "./ci-as-checks.js";
import { enqueueCompletion, foldAwayCompletion } from "./completion.js";
import { applyDeferredRevisions } from "./deferred-revisions.js";
import { enqueueAutoMergeOff } from "./merge.js";
import { enqueueThreadAnswers } from "./thread-answers.js";

/**
 * Brings the journal up to date with what people did, and queues what is then to be said. No step runs here. Returns the
 * error that has kept an input waiting, if one has.
 */
export async function applyPending(context: DecideContext, statuses: Statuses): Promise<unknown> {
  const { store, job } = context;
  if (store.current?.onGitHub.retargeted && !store.thread.pullClosed && !job?.isWorking)
    await applyBaseChange(store, store.current);
  if (job && !job.isWorking && !job.hasUnpublishedWork) leaveIfOver(store);
  const error = await applyInputs(context);
  // A hint is not worth failing a job for, and the next pass tries again.
  await applyHints(context).catch(({ message }) => context.services.log(`Left for later: ${message}`));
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
  if (isAbandoned(run.state)) foldAwayCompletion(store);
  if (statusOf(run.state) === "running") await applyDeferredRevisions(context, current);
  if (isWaitingForCi(run.state)) await watchCi(services, store, reader.site);
  if (needsWork(current) || !["waiting", "completed"].includes(statusOf(run.state))) return;

  await reopenStaleWork(current);
  await applyDeferredRevisions(context, current);
  await answerCi(services, store, reader.site);
  enqueueAutoMergeOff(store, current);
  const status = statusOf(run.state);
  if (status === "waiting" || status === "completed") await enqueueThreadAnswers(services.repository, store, reader);
  if (waitingGateOf(run.state)) foldAwayCompletion(store);
  if (status === "waiting") await announce(services, store, reader);
  if (status === "completed") await enqueueCompletion(services, store, reader, statuses);
}
