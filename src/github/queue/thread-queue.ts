import { isDeepStrictEqual } from "node:util";
import { DEFAULT_CONFIG } from "../../config/config.js";
import type { RefUpdate } from "../../runtime/git/repository.js";
import type { Services } from "../services.js";
import type { Wait, Waiter } from "../thread/events.js";
import type { Located } from "../thread/locate.js";
import type { ThreadReader } from "../thread/reader.js";
import { needsWork, needsWorkNow } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import {
  findEntry,
  isDaySpent,
  listWaiting,
  mayWork,
  planWakeUps,
  type Queue,
  type QueueEntry,
  startOfNextDay,
  withCost,
  withEntry,
  withoutEntry,
  withRateLimit,
} from "./state.js";
import { StoredQueue } from "./stored-queue.js";
import { tendQueue } from "./tend.js";
import { switchTimer, wake } from "./wake.js";

/** How old the day's cost may be when an agent is let in, and how old the limits. Reading those takes a request. */
const FRESH_MS = { queue: 15_000, limits: 5 * 60_000 };

/** The queue's part of one of the thread's pushes. */
export interface QueuePush {
  update: RefUpdate;
  /** To be called once the push has landed. */
  finish(): Promise<void>;
}

/**
 * One thread in its repository's queue. Its entry follows from its journal, and is saved in the same push: so is a place
 * taken with the lease, and each cost counted once.
 */
export class ThreadQueue {
  readonly stored: StoredQueue;
  private readonly store: ThreadStore;
  private limits = DEFAULT_CONFIG.limits;
  private limitsReadAt?: Date;
  /** What runs have spent in this job. */
  private runCost = 0;
  /** How much of `cost` is in the queue already. */
  private savedCost: number;
  private hasCheckedEntry = false;

  constructor(
    private readonly services: Services,
    private readonly located: Located,
    private readonly reader: ThreadReader,
    private readonly job: { readonly isWorking: boolean },
  ) {
    this.store = located.store;
    this.stored = new StoredQueue(services);
    this.savedCost = this.cost;
    this.store.onRun((run) =>
      run.onEvent((event) => {
        if (event.type === "spent") this.runCost += event.usage.cost;
      }),
    );
  }

  get hasPlace(): boolean {
    return findEntry(this.stored.queue, this.store.number)?.job !== undefined;
  }

  /** Only a thread that waits must watch the queue. For others, a push that is refused says that it has changed. */
  async refresh(): Promise<void> {
    const { run, asks } = this.store.thread.waits;
    if (!this.stored.seenAt || run || asks) await this.stored.read();
  }

  /** Brings the waits up to date with the limits, and has an entry put right that the journal does not bear out. */
  async review(): Promise<void> {
    const { store, job } = this;
    const { waits, asks } = store.thread;
    const isListed = this.withoutOwnEntry(this.stored.queue).entries.length < this.stored.queue.entries.length;
    if (isListed || waits.run || waits.asks || asks.size > 0 || needsWork(store.current)) await this.readLimits();
    if (!job.isWorking) this.updateWait("run", needsWork(store.current));
    this.updateWait("asks", asks.size > 0);
    if (!this.hasCheckedEntry && this.stored.differsFrom(this.withOwnEntry(this.stored.queue))) store.requireSave();
    this.hasCheckedEntry = true;
  }

  /** Whether slow work may begin. If it may not, the wait is recorded. */
  async admit(who: Waiter, usesAgent: boolean): Promise<boolean> {
    if (usesAgent && this.isOlder(this.stored.seenAt, FRESH_MS.queue)) await this.stored.read();
    if (usesAgent) await this.readLimits();
    const { waits } = this.store.thread;
    const wait = this.findWait(who, usesAgent);
    if (wait && !waits[who]) this.store.record({ type: "waits", who, wait });
    return !waits[who];
  }

  /** Whatever the thread has left to do, or to show, is for a job after that time. */
  waitForRequests(until: Date): void {
    this.store.record({ type: "waits", who: "run", wait: { reason: "rate-limit", until: until.toISOString() } });
  }

  /** Undefined when the queue need not change. */
  async preparePush(): Promise<QueuePush | undefined> {
    const { services, store, stored, cost } = this;
    if (!stored.seenAt) return undefined;
    const before = stored.queue;
    const { queue, toWake } = planWakeUps(this.withOwnEntry(this.queue), this.limits, this.now, store.number);
    const update = await stored.prepare(queue);
    const finish = async (pushed: RefUpdate): Promise<void> => {
      stored.markPushed(queue, pushed);
      this.savedCost = cost;
      await wake(services, toWake);
      const isWaitingIn = (one: Queue): boolean => listWaiting(one).some(({ thread }) => thread === store.number);
      if (isWaitingIn(queue) && !isWaitingIn(before)) await this.beginWaiting();
    };
    return update && { update, finish: () => finish(update) };
  }

  private async beginWaiting(): Promise<void> {
    const { services, store, stored } = this;
    await switchTimer(services, true);
    // The first in line need not wait for the timer to find that a place is held by a job that has died.
    const [first] = listWaiting(stored.queue);
    if (first?.thread === store.number && first.needsPlace && !first.needsMoney)
      await tendQueue(services, stored, store.number).catch(({ message }) =>
        services.log(`Left to the timer: ${message}`),
      );
  }

  private get now(): Date {
    return this.services.clock.now();
  }

  private get cost(): number {
    return this.runCost + this.store.thread.askUsage.cost;
  }

  /** With what this job has spent since its last push. */
  private get queue(): Queue {
    return withCost(this.stored.queue, this.cost - this.savedCost, this.now);
  }

  private isOlder(time: Date | undefined, milliseconds: number): boolean {
    return !time || this.now.getTime() - time.getTime() > milliseconds;
  }

  /** They hold for the whole repository, so a run's own copy counts only while the default branch's cannot be used. */
  private async readLimits(): Promise<void> {
    if (!this.isOlder(this.limitsReadAt, FRESH_MS.limits)) return;
    const live = await this.reader.liveConfig().catch(({ message }) => this.services.log(message));
    if (live && "config" in live) this.limits = live.config.limits;
    else if (!this.limitsReadAt) this.limits = (this.store.current?.config ?? DEFAULT_CONFIG).limits;
    this.limitsReadAt = this.now;
  }

  private findWait(who: Waiter, usesAgent: boolean): Wait | undefined {
    const { lowUntil } = this.services.api.rateLimit;
    if (lowUntil) return { reason: "rate-limit", until: lowUntil.toISOString() };
    return this.findLimit(usesAgent, who === "run" && !this.hasPlace);
  }

  private findLimit(needsMoney: boolean, lacksPlace: boolean): Wait | undefined {
    const { queue, limits, now } = this;
    if (needsMoney && isDaySpent(queue, limits, now))
      return { reason: "daily-cost", limit: limits.daily_cost, until: startOfNextDay(now).toISOString() };
    return lacksPlace ? { reason: "runs", limit: limits.runs } : undefined;
  }

  /** A wait ends, or names the limit that holds now. */
  private updateWait(who: Waiter, hasWork: boolean): void {
    const { store, queue, limits, now } = this;
    const old = store.thread.waits[who];
    if (!old || (old.reason === "rate-limit" && now.getTime() < Date.parse(old.until))) return;
    const lacksPlace = who === "run" && !mayWork(queue, store.number, limits, now);
    const wait = hasWork ? this.findLimit(old.reason === "daily-cost", lacksPlace) : undefined;
    if (!isDeepStrictEqual(wait, old)) store.record({ type: "waits", who, wait });
  }

  /** A job that could not look up a pull request's issue has listed the thread under the pull request's number. */
  private withoutOwnEntry(queue: Queue): Queue {
    return withoutEntry(withoutEntry(queue, this.located.runsPull?.number), this.store.number);
  }

  private withOwnEntry(queue: Queue): Queue {
    const entry = this.findOwnEntry(queue);
    if (!entry) return this.withoutOwnEntry(queue);
    const listed = withEntry(withoutEntry(queue, this.located.runsPull?.number), entry);
    const limit = Object.values(this.store.thread.waits).find((wait) => wait?.reason === "rate-limit");
    return limit ? withRateLimit(listed, limit.until) : listed;
  }

  private findOwnEntry(queue: Queue): QueueEntry | undefined {
    const { store, job, limits, now } = this;
    const { holder, waits } = store.thread;
    const thread = store.number;
    if (holder && (job.isWorking || needsWorkNow(store)))
      return mayWork(queue, thread, limits, now) ? { thread, job: holder } : { thread, needsPlace: true };
    const wait = waits.run ?? waits.asks;
    const needsPlace = waits.run && needsWork(store.current);
    return (
      wait && { thread, needsPlace: needsPlace || undefined, needsMoney: wait.reason === "daily-cost" || undefined }
    );
  }
}
