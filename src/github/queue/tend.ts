import { DEFAULT_CONFIG } from "../../config/config.js";
import { readLiveConfig } from "../client/default-branch.js";
import { isJobRunning } from "../client/jobs.js";
import type { Services } from "../services.js";
import type { JobId } from "../thread/events.js";
import { isRateLimited, listWaiting, planWakeUps, withoutJobs } from "./state.js";
import { StoredQueue } from "./stored-queue.js";
import { switchTimer, wake } from "./wake.js";

/** Takes their places from jobs that have died, and wakes each thread that is due but `own`. Returns those threads. */
export async function tendQueue(services: Services, stored: StoredQueue, own?: number): Promise<number[]> {
  const { api, clock } = services;
  if (stored.queue.entries.length === 0 || isRateLimited(stored.queue, clock.now())) return [];
  const ended: JobId[] = [];
  for (const { job } of stored.queue.entries) if (job && !(await isJobRunning(api, job))) ended.push(job);
  const hasEnded = (job: JobId): boolean =>
    ended.some(({ runId, attempt }) => runId === job.runId && attempt === job.attempt);
  const live = await readLiveConfig(services);
  const { limits } = "config" in live ? live.config : DEFAULT_CONFIG;
  const woken = await stored.change((queue) => planWakeUps(withoutJobs(queue, hasEnded), limits, clock.now(), own));
  await wake(services, woken);
  return woken;
}

/** The sweep also makes up for a timer that a job could not enable. */
export async function sweepQueue(services: Services): Promise<number[]> {
  const stored = new StoredQueue(services);
  await stored.read();
  const woken = await tendQueue(services, stored);
  if (listWaiting(stored.queue).length > 0) await switchTimer(services, true);
  return woken;
}

/** What the timer's job does. */
export async function answerTimer(services: Services): Promise<void> {
  const stored = new StoredQueue(services);
  await stored.read();
  await tendQueue(services, stored);
  if (listWaiting(stored.queue).length > 0) return;
  await switchTimer(services, false);
  // A thread that has just begun to wait may have enabled it first.
  await stored.read();
  if (listWaiting(stored.queue).length > 0) await switchTimer(services, true);
}
