import type { ModelAnswer } from "./key-proxy.js";

export type Alarm = "idle" | "rejected" | "unavailable" | "output" | "budget";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function isRejection(status: number | undefined): boolean {
  return status === 401 || status === 403;
}

export function isOutage(status = 0): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** Ends a call that is getting nowhere. The CLIs retry a bad key for minutes, and wait on a hung server for ever. */
export class Watchdog {
  alarm?: Alarm;
  /** The model API's last answer, if that was an error. */
  lastError?: ModelAnswer;
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly idle: NodeJS.Timeout;
  private outage?: NodeJS.Timeout;
  private rejections = 0;

  constructor(
    idleMinutes: number,
    private readonly patienceSeconds: number,
  ) {
    this.idle = setTimeout(() => this.raise("idle"), Math.min(idleMinutes * 60_000 || Infinity, LONGEST_TIMER_MS));
  }

  active(): void {
    this.idle.refresh();
  }

  answered(answer: ModelAnswer): void {
    if (this.alarm) return;
    this.lastError = answer.status >= 300 ? answer : undefined;
    if (isRejection(answer.status)) this.raise("rejected");
    else if (!isOutage(answer.status)) {
      clearTimeout(this.outage);
      this.outage = undefined;
      this.active();
    } else if (answer.retryAfterSeconds > this.patienceSeconds) this.raise("unavailable");
    else this.outage ??= setTimeout(() => this.raise("unavailable"), this.patienceSeconds * 1000);
  }

  /** The CLI's own word, where no proxy sees the answers. One rejection may be a log-in that it then renews. */
  retried(status: number): void {
    this.rejections = isRejection(status) ? this.rejections + 1 : 0;
    if (this.rejections >= 3) this.answered({ status, detail: "", retryAfterSeconds: 0 });
  }

  stop(): void {
    clearTimeout(this.idle);
    clearTimeout(this.outage);
  }

  raise(alarm: Alarm): void {
    this.alarm ??= alarm;
    this.controller.abort();
  }
}
