import { finishRun } from "../model/runs.js";
import type { GitHubEvent } from "../model/types.js";
import type { Faults } from "./faults.js";

export type Subscriber = (event: GitHubEvent) => void | Promise<void>;

/** The one way from an event to whatever acts on it: the Actions runner, a simulation, an App's webhook. */
export class Deliveries {
  readonly subscribers: Subscriber[] = [];
  readonly #pending = new Set<Promise<void>>();
  readonly #errors: unknown[] = [];
  readonly #faults: Faults;

  constructor(faults: Faults) {
    this.#faults = faults;
  }

  subscribe(subscriber: Subscriber): void {
    this.subscribers.push(subscriber);
  }

  send(event: GitHubEvent): void {
    const copies = this.#faults.copiesOf(event, () => this.deliver(event));
    for (let copy = 0; copy < copies.now; copy++) this.deliver(event);
    // A lost dispatch must not leave its run queued for ever.
    if (copies.dropped && event.name === "workflow_dispatch" && event.run) finishRun(event.run, "cancelled");
  }

  /** Delivers past the faults, and only after the request that caused the event is complete. */
  deliver(event: GitHubEvent): void {
    for (const subscriber of this.subscribers) this.track(Promise.resolve(event).then(subscriber));
  }

  track(work: Promise<unknown>): void {
    const tracked: Promise<void> = work
      .catch((error) => this.#errors.push(error))
      .then(() => void this.#pending.delete(tracked));
    this.#pending.add(tracked);
  }

  /** Held events do not count. Rejects with the error of a subscriber that failed. */
  async settled(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    if (this.#errors.length > 0) throw this.#errors.splice(0)[0];
  }
}
