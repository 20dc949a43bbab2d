import type { Services } from "../services.js";
import type { ThreadStore } from "../thread/store.js";
import { Checkpoints } from "./checkpoints.js";

/** How often a working job looks for commands. `/cancel` stops an agent within about this long. */
export const POLL_MS = 10_000;

/** Steps that run in the background, as the job's loop sees them. */
export class RunningSteps {
  /** Rejects with the fault that ended the steps, if one did. */
  readonly done: Promise<void>;
  private readonly checkpoints: Checkpoints;
  private readonly ended = new AbortController();
  private poll: "unset" | "timing" | "due" | "reading" = "unset";
  private wake = (): void => {};

  constructor(
    private readonly timing: Pick<Services, "clock" | "pollMs">,
    private readonly store: Pick<ThreadStore, "needsSave" | "requireSave">,
    runSteps: (checkpoints: Checkpoints) => Promise<void>,
  ) {
    this.checkpoints = new Checkpoints(store, timing.clock, () => this.wake());
    this.done = runSteps(this.checkpoints);
    const end = (): void => {
      this.ended.abort();
      this.wake();
    };
    this.done.then(end, end);
  }

  /** Waits until the loop is needed. Calling it again says that the loop has done what it was asked last. */
  async next(): Promise<"checkpoint" | "poll" | "ended"> {
    const { checkpoints } = this;
    if (checkpoints.isInProgress && this.store.needsSave) return "checkpoint";
    checkpoints.finish();
    if (this.poll === "reading") {
      this.poll = "unset";
      checkpoints.requestIfDue();
    }
    for (;;) {
      if (checkpoints.begin()) return "checkpoint";
      if (this.ended.signal.aborted) return "ended";
      if (this.poll === "due") {
        this.poll = "reading";
        return "poll";
      }
      if (this.poll === "unset") void this.timePoll();
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  /** Something else has been recorded, which should be saved and shown without waiting for a step. */
  requestCheckpoint(): void {
    this.checkpoints.requestIfDue();
  }

  /** The loop could not do what it was asked. That ends a step that waited to begin, and none that is running. */
  reportFailure(error: unknown): void {
    if (this.poll === "reading") this.poll = "unset";
    this.checkpoints.fail(error);
  }

  /** Resolves once the steps, which the caller has aborted, have ended. */
  async abandon(error: unknown): Promise<void> {
    this.checkpoints.close(error);
    await this.done.catch(() => undefined);
  }

  private async timePoll(): Promise<void> {
    this.poll = "timing";
    await this.timing.clock.sleep(this.timing.pollMs ?? POLL_MS, this.ended.signal);
    this.poll = "due";
    this.wake();
  }
}
