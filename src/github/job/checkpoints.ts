import type { Clock } from "../../retry.js";
import type { ThreadStore } from "../thread/store.js";

/** Quick steps share a push until they add up to this much. */
export const SAVE_AFTER_MS = 15_000;
const PROGRESS_EVERY_MS = 60_000;

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

/** Running steps never save or publish. They ask here, and the job's loop does it for them. */
export class Checkpoints {
  private unsavedMs = 0;
  private shownAt?: number;
  /** Set once a checkpoint has been asked for, with those who wait for it. */
  private requested?: Waiter[];
  private inProgress?: Waiter[];
  private closedBy?: unknown;

  constructor(
    private readonly store: Pick<ThreadStore, "needsSave" | "requireSave">,
    private readonly clock: Clock,
    private readonly onRequest: () => void,
  ) {}

  get isInProgress(): boolean {
    return this.inProgress !== undefined;
  }

  /** Counts work that a dead runner would lose. */
  addUnsavedWork(milliseconds: number): void {
    this.unsavedMs += milliseconds;
  }

  /** Resolves when a step may begin: once all that must be saved has been. */
  async beforeStep(isAgent: boolean): Promise<void> {
    if (this.closedBy) throw this.closedBy;
    if (this.mustSave) await new Promise<void>((resolve, reject) => this.request({ resolve, reject }));
    // With nothing to save, the step need not wait for GitHub to show that it has begun.
    else if (isAgent || this.shownAt === undefined) this.request();
  }

  requestIfDue(): void {
    const sinceShown = this.clock.now().getTime() - (this.shownAt ?? Number.NEGATIVE_INFINITY);
    if (this.mustSave || sinceShown >= PROGRESS_EVERY_MS) this.request();
  }

  /** False when none has been asked for. */
  begin(): boolean {
    if (!this.requested) return false;
    this.inProgress = this.requested;
    this.requested = undefined;
    if (this.mustSave) {
      this.store.requireSave();
      this.unsavedMs = 0;
    }
    this.shownAt = this.clock.now().getTime();
    return true;
  }

  finish(): void {
    for (const { resolve } of this.inProgress ?? []) resolve();
    this.inProgress = undefined;
  }

  fail(error: unknown): void {
    for (const { reject } of this.inProgress ?? []) reject(error);
    this.inProgress = undefined;
  }

  /** No checkpoint can be made any more, so no further step may begin. */
  close(error: unknown): void {
    this.closedBy = error;
    this.fail(error);
    if (this.begin()) this.fail(error);
  }

  private get mustSave(): boolean {
    return this.store.needsSave || this.unsavedMs >= SAVE_AFTER_MS;
  }

  private request(...waiters: Waiter[]): void {
    this.requested = [...(this.requested ?? []), ...waiters];
    this.onRequest();
  }
}
