import { dispatch } from "../client/dispatch.js";
import { TIMER_FILE } from "../client/workflow-files.js";
import type { Services, ThreadServices } from "../services.js";
import { findEntry, withEntry, withRateLimit } from "./state.js";
import { StoredQueue } from "./stored-queue.js";

/** A wake-up that fails is not this job's failure. The timer repeats it. */
export async function wake(services: ThreadServices, threads: readonly number[]): Promise<void> {
  for (const number of threads) {
    services.log(`It is the turn of #${number}.`);
    await dispatch(services, number).catch(({ message }) => services.log(`Left to the timer: ${message}`));
  }
}

/**
 * Actions cannot start a job at a given time, and each scheduled one is billed. So a workflow with a frequent schedule
 * is enabled only while something waits.
 */
export async function switchTimer({ api, log }: ThreadServices, isOn: boolean): Promise<void> {
  const { actions } = api.octokit;
  // A limit on comments, or on GraphQL, leaves room for this one request.
  const timer = { ...api.repo, workflow_id: TIMER_FILE, request: { once: api.rateLimit.block !== undefined } };
  await (isOn ? actions.enableWorkflow : actions.disableWorkflow)(timer).catch(({ message }) =>
    log(`${TIMER_FILE} could not be ${isOn ? "enabled" : "disabled"}: ${message}`),
  );
}

/**
 * For a job that GitHub's hourly limit has stopped: has another started for the issue or pull request after `until`. It
 * needs no journal. If the timer is off and GitHub refuses to enable it, the next job of any thread does the waking.
 */
export async function wakeLater(services: Services, thread: number, until: Date): Promise<void> {
  const stored = new StoredQueue(services);
  await stored.read();
  await stored.change((queue) => {
    const entry = { ...findEntry(queue, thread), thread, woken: undefined };
    return { queue: withRateLimit(withEntry(queue, entry), until.toISOString()), toWake: [] };
  });
  await switchTimer(services, true);
}
