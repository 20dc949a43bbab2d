import pLimit from "p-limit";
import type { Visit } from "../../engine/state.js";
import type { JobId } from "../thread/events.js";

/** What this job is doing on one thread. None of it is stored. */
export class JobState {
  private readonly lock = pLimit(1);
  private readonly yieldedAt = new WeakSet<Visit>();
  private steps?: AbortController;
  private line?: string;
  private unpublished = false;

  constructor(readonly id: JobId) {}

  /** Whether steps are running in this job. */
  get isWorking(): boolean {
    return this.steps !== undefined;
  }

  /** What the running step last reported. */
  get progress(): string | undefined {
    return this.line;
  }

  /** Whether GitHub has yet to show the run at rest, after steps or after an earlier job that failed. */
  get hasUnpublishedWork(): boolean {
    return this.unpublished;
  }

  /** The loop and the running steps both move the branch, so they take turns. */
  exclusive<T>(action: () => Promise<T>): Promise<T> {
    return this.lock(action);
  }

  /** Returns the signal that `abortSteps` aborts. */
  beginSteps(): AbortSignal {
    this.steps = new AbortController();
    return this.steps.signal;
  }

  /** True the first time only, so that a request which cannot be applied, as with a broken configuration, holds up no step. */
  yieldOnceAt(visit: Visit): boolean {
    const isFirst = !this.yieldedAt.has(visit);
    this.yieldedAt.add(visit);
    return isFirst;
  }

  reportProgress(line: string | undefined): void {
    this.line = this.isWorking ? line : undefined;
  }

  abortSteps(): void {
    this.steps?.abort();
  }

  endSteps(): void {
    this.steps = undefined;
    this.line = undefined;
    this.unpublished = true;
  }

  markUnpublished(): void {
    this.unpublished = true;
  }

  markPublished(): void {
    this.unpublished = false;
  }
}
