import { dispatch } from "../client/dispatch.js";
import { TIMER_FILE } from "../client/workflow-files.js";
import type { Services, ThreadServices } from "../services.js";
import { findEntry, withEntry, withoutJobs, withRateLimit } from "./state.js";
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
  await (isOn ? actions.enableWorkflow : actions.disableWorkflow)({ ...api.repo, workflow_id: TIMER_FILE }).catch(
    ({ message }) => log(`${TIMER_FILE} could not be ${isOn ? "enabled" : "disabled"}: ${message}`),
  );
}

/**
 * For a job that GitHub's hourly limit has stopped: gives up its place, and has another started for the issue or pull
 * request after `until`. It needs no journal, and works without a request if the timer is on already.
 */
export async function wakeLater(services: Services, number: number, until: Date): Promise<void> {
  const stored = new StoredQueue(services);
  const isOwn = ({ runId }: { runId: number }): boolean => runId === services.job.runId;
  await stored.read();
  await stored.change((before) => {
    const thread = before.entries.find(({ job }) => job && isOwn(job))?.thread ?? number;
    const queue = withoutJobs(before, isOwn);
    const entry = { ...findEntry(queue, thread), thread, woken: undefined };
    return { queue: withRateLimit(withEntry(queue, entry), until.toISOString()), toWake: [] };
  });
  await switchTimer(services, true);
}
