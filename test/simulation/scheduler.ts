import { setImmediate as tick, setTimeout as wait } from "node:timers/promises";

interface Timer {
  at: number;
  wake(): void;
  /** The live job that is blocked on it. */
  blocks?: object;
  owner?: object;
  /** The retry library follows its wait with a real timer of its own. */
  retry?: boolean;
}

/** Virtual time. Every effect waits its turn here, so jobs interleave at each one, in the same order for a seed. */
export class Scheduler {
  now = Date.UTC(2027, 0, 4, 9);
  private timers: Timer[] = [];
  /** Jobs that are setting out on a step, and so may be waiting for a module. */
  readonly loading = new Set<object>();
  private readonly live = new Set<object>();

  after(milliseconds: number, wake: () => void, more: Partial<Timer> = {}) {
    const timer = { at: this.now + milliseconds, wake, ...more };
    if (timer.owner && !this.live.has(timer.owner)) return timer;
    this.timers.splice(this.timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return timer;
  }

  /** Never resolves once its owner has ended: that is what a kill is. */
  sleep(owner: object, milliseconds: number, signal?: AbortSignal, more: Partial<Timer> = { blocks: owner }) {
    return new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        this.timers = this.timers.filter((other) => other !== timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const timer = this.after(milliseconds, wake, { owner, ...more });
      signal?.addEventListener("abort", wake);
    });
  }

  begin(owner: object) {
    this.live.add(owner);
  }

  end(owner: object) {
    this.live.delete(owner);
    this.loading.delete(owner);
    this.timers = this.timers.filter((timer) => timer.owner !== owner);
  }

  /** Runs until nothing is left to happen. */
  async drain() {
    for (let turns = 0; ; turns++) {
      await tick();
      // Modules are served in order, so this one arrives after any that a job has asked for.
      for (let round = 0; round < 2 && this.loading.size > 0; round++) await import("node:os").then(() => tick());
      for (
        let waits = 0;
        [...this.live].some((owner) => !this.timers.some(({ blocks }) => blocks === owner));
        waits++
      ) {
        if (waits > 20_000) throw new Error("A job hangs, waiting for nothing.");
        await wait(1);
      }
      const timer = this.timers.shift();
      if (!timer) return;
      if (turns > 50_000) throw new Error("The jobs never come to rest.");
      this.now = Math.max(this.now, timer.at);
      timer.wake();
      if (timer.retry) await tick().then(() => wait(1));
    }
  }
}
