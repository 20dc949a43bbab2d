import { type ModelError, readModelError } from "./model-errors.js";

export type Alarm = "idle" | "model" | "output" | "budget";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** A CLI may do without a side request that fails, or turn to another model, so fewer errors in a row prove nothing. */
const ERRORS_IN_A_ROW = 3;

/** Ends a call that is getting nowhere. The CLIs retry a bad key for minutes, and wait on a hung server for ever. */
export class Watchdog {
  alarm?: Alarm;
  /** The model API's last answer, if that was an error. */
  lastError?: ModelError;
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly idle: NodeJS.Timeout;
  /** Since the last good answer. */
  private errors?: { count: number; since: number };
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

  succeeded(): void {
    if (this.alarm) return;
    this.lastError = undefined;
    this.errors = undefined;
    this.active();
  }

  /** Only an error ends a call, so a request that is still being answered is never cut short by an earlier one. */
  failed(error: ModelError, hasOtherRequests = false): void {
    if (this.alarm) return;
    this.lastError = error;
    this.errors = { count: (this.errors?.count ?? 0) + 1, since: this.errors?.since ?? Date.now() };
    const { cause, endsAt } = error;
    if (cause === "key" || cause === "credit") this.raise("model");
    if (hasOtherRequests || !["quota", "subscription", "rate", "outage"].includes(cause)) return;
    const patience = this.patienceSeconds * 1000;
    const mayPass = (cause === "rate" || cause === "outage") && Date.now() - this.errors.since < patience;
    const isFarOff = endsAt !== undefined && endsAt.getTime() - Date.now() > patience;
    if (isFarOff || (this.errors.count >= ERRORS_IN_A_ROW && !mayPass)) this.raise("model");
  }

  /** The CLI's own word, where no proxy sees the answers. One rejection may be a log-in that it then renews. */
  retried(status: number): void {
    const error = readModelError("", status);
    this.rejections = error.cause === "key" ? this.rejections + 1 : 0;
    if (this.rejections >= ERRORS_IN_A_ROW) this.failed(error);
  }

  stop(): void {
    clearTimeout(this.idle);
  }

  raise(alarm: Alarm): void {
    this.alarm ??= alarm;
    this.controller.abort();
  }
}
