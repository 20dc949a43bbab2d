import type { Limits } from "../../config/config.js";
import type { JobId } from "../thread/events.js";

/** A thread that is at work, or waits without a runner. */
export interface QueueEntry {
  thread: number;
  /** The job in which its run is at work. That takes one of the `limits.runs` places. */
  job?: JobId;
  needsPlace?: boolean;
  /** It waits until the day's cost is under `limits.daily_cost`. */
  needsMoney?: boolean;
  /** A job was started for it, which has not come yet. */
  woken?: { at: string; times: number };
}

/** What a repository's threads share. */
export interface Queue {
  /** In the order in which they came. */
  entries: QueueEntry[];
  /** What agents have cost on that day, in UTC. */
  spent?: { day: string; cost: number };
  /** When GitHub takes requests again. Nothing is woken before. */
  limitedUntil?: string;
}

export const EMPTY_QUEUE: Queue = { entries: [] };

/** A wake-up that no job has followed for this long counts as lost. */
const WAKE_AGAIN_MS = 10 * 60_000;
/** A thread whose jobs never get as far as the queue must not hold up others. The sweep still finds it. */
const MAX_WAKE_UPS = 3;

export function findEntry({ entries }: Queue, thread: number): QueueEntry | undefined {
  return entries.find((entry) => entry.thread === thread);
}

/** A thread that is listed already keeps its position. */
export function withEntry(queue: Queue, entry: QueueEntry): Queue {
  if (!findEntry(queue, entry.thread)) return { ...queue, entries: [...queue.entries, entry] };
  return { ...queue, entries: queue.entries.map((other) => (other.thread === entry.thread ? entry : other)) };
}

export function withoutEntry(queue: Queue, thread: number | undefined): Queue {
  return { ...queue, entries: queue.entries.filter((entry) => entry.thread !== thread) };
}

/** The threads that these jobs were working on wait for a place again, in the positions that they had. */
export function withoutJobs(queue: Queue, hasEnded: (job: JobId) => boolean): Queue {
  const entries = queue.entries.map((entry) =>
    entry.job && hasEnded(entry.job) ? { thread: entry.thread, needsPlace: true } : entry,
  );
  return { ...queue, entries };
}

export function listWaiting({ entries }: Queue): QueueEntry[] {
  return entries.filter(({ job }) => !job);
}

function dayOf(time: Date): string {
  return time.toISOString().slice(0, 10);
}

export function startOfNextDay(now: Date): Date {
  return new Date(Date.parse(dayOf(now)) + 24 * 3600_000);
}

/** A runner whose clock is behind at midnight must not begin the last day again. */
function spentOn({ spent }: Queue, now: Date): NonNullable<Queue["spent"]> {
  const isCurrent = spent && [now, startOfNextDay(now)].map(dayOf).includes(spent.day);
  return isCurrent ? spent : { day: dayOf(now), cost: 0 };
}

export function withCost(queue: Queue, added: number, now: Date): Queue {
  const { day, cost } = spentOn(queue, now);
  return added > 0 ? { ...queue, spent: { day, cost: cost + added } } : queue;
}

export function isDaySpent(queue: Queue, limits: Limits, now: Date): boolean {
  return spentOn(queue, now).cost >= limits.daily_cost;
}

export function withRateLimit(queue: Queue, until: string): Queue {
  return isRateLimited(queue, new Date(until)) ? queue : { ...queue, limitedUntil: until };
}

export function isRateLimited({ limitedUntil }: Queue, now: Date): boolean {
  return limitedUntil !== undefined && now.getTime() < Date.parse(limitedUntil);
}

/** The waiting threads that may go on. A free place is kept for the first that can use it. */
export function listDue(queue: Queue, limits: Limits, now: Date): QueueEntry[] {
  const waiting = listWaiting(queue);
  let free = limits.runs - (queue.entries.length - waiting.length);
  return waiting
    .filter(({ needsMoney }) => !needsMoney || !isDaySpent(queue, limits, now))
    .filter(({ needsPlace }) => !needsPlace || free-- > 0);
}

/** Whether the thread has a place, or could take one without passing anyone. */
export function mayWork(queue: Queue, thread: number, limits: Limits, now: Date): boolean {
  if (findEntry(queue, thread)?.job) return true;
  return listDue(withEntry(queue, { thread, needsPlace: true }), limits, now).some((due) => due.thread === thread);
}

/** A queue to save, and the threads to start a job for once it is saved. */
export interface QueueChange {
  queue: Queue;
  toWake: number[];
}

/** Marks the threads that are due as woken. `own` is that of the calling job, which needs no other. */
export function planWakeUps(queue: Queue, limits: Limits, now: Date, own?: number): QueueChange {
  const due = isRateLimited(queue, now) ? [] : listDue(queue, limits, now);
  const unwoken = due.filter(
    ({ thread, woken }) => thread !== own && (!woken || now.getTime() - Date.parse(woken.at) >= WAKE_AGAIN_MS),
  );
  const hopeless = unwoken.find(({ woken }) => woken && woken.times >= MAX_WAKE_UPS);
  if (hopeless) return planWakeUps(withoutEntry(queue, hopeless.thread), limits, now, own);
  const entries = queue.entries.map((entry) =>
    unwoken.includes(entry)
      ? { ...entry, woken: { at: now.toISOString(), times: (entry.woken?.times ?? 0) + 1 } }
      : entry,
  );
  return { queue: { ...queue, entries }, toWake: unwoken.map(({ thread }) => thread) };
}
