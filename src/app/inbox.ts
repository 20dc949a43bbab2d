import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import pRetry from "p-retry";
import type { Logger } from "pino";
import { Lru } from "toad-cache";
import { isRefusal } from "../github/client/api.js";
import { ProblemError } from "../problem.js";
import { type Event, type EventWork, workForEvent } from "./events.js";
import type { GitHubApp, Installed } from "./github-app.js";
import type { Repositories } from "./repositories.js";

const MAX_WAITING = 5000;
/** So that a flood in one place leaves room for the others. */
const MAX_WAITING_ON_THREAD = 200;
const REMEMBERED_DELIVERIES = 20_000;
/** About ten minutes in all. */
const RETRIES = { retries: 6, minTimeout: 100, factor: 5, maxTimeout: 300_000 };

const turns = pLimit(1);

/**
 * Lets one request go in each turn of the event loop, however many are in flight. Node accepts only one connection a
 * turn, so long turns would hold up deliveries and reactions whenever the processor is short.
 */
function giveWay(): Promise<void> {
  return turns(() => setImmediate());
}

/** Takes deliveries at once, and works on them afterwards: one at a time for each issue or pull request. */
export class Inbox {
  private count = 0;
  private readonly queues = new Map<string, { last: Promise<unknown>; length: number }>();
  private readonly taken = new Lru<true>(REMEMBERED_DELIVERIES);

  constructor(
    private readonly app: GitHubApp,
    private readonly repositories: Repositories,
    private readonly log: Logger,
  ) {}

  get waiting(): number {
    return this.count;
  }

  /** Throws when there is no room, so that GitHub lists the delivery as failed and it is caught up later. */
  receive(event: Event): void {
    const { repository, installation } = event.payload;
    const work = this.has(event.id) ? undefined : workForEvent(event, this.app);
    if (!work || !repository || !installation) return;
    const key = `${repository.id} ${work.number}`;
    const queue = this.queues.get(key) ?? { last: Promise.resolve(), length: 0 };
    if (this.waiting >= MAX_WAITING || queue.length >= MAX_WAITING_ON_THREAD)
      throw Object.assign(new Error("Too many deliveries are waiting."), { status: 503 });
    const installed = { installation: installation.id, id: repository.id, fullName: repository.full_name };
    const log = this.log.child({ delivery: event.id, repository: installed.fullName, number: work.number });
    this.taken.set(event.id, true);
    this.queues.set(key, queue);
    this.count += 1;
    queue.length += 1;
    const turn = queue.last;
    const done = this.process(work, installed, repository.default_branch, turn, log).catch((err) => {
      this.taken.delete(event.id);
      log.error({ err }, "The event is left to the daily sweep, unless it is delivered again.");
    });
    queue.last = Promise.all([turn, done]).then(() => {
      this.count -= 1;
      if (--queue.length === 0) this.queues.delete(key);
    });
  }

  has(delivery: string): boolean {
    return this.taken.get(delivery) === true;
  }

  async drained(): Promise<void> {
    while (this.queues.size > 0) await Promise.all([...this.queues.values()].map(({ last }) => last));
  }

  private process(
    work: EventWork,
    installed: Installed,
    branch: string,
    turn: Promise<unknown>,
    log: Logger,
  ): Promise<void> {
    const attempt = async (): Promise<void> => {
      const services = await this.repositories.servicesFor(installed, branch, (line) => log.info(line));
      if (!services) return;
      const reacted = await work.atOnce?.(services).catch((error) => void log.warn(`No reaction: ${error.message}`));
      await turn;
      services.api.octokit.hook.before("request", giveWay);
      await work.inTurn(services, reacted);
    };
    return pRetry(attempt, {
      ...RETRIES,
      onFailedAttempt: (error) => {
        this.repositories.forget(installed);
        if (isRefusal(error) || error instanceof ProblemError) throw error;
        log.warn(`Attempt ${error.attemptNumber} failed: ${error.message}`);
      },
    });
  }
}
