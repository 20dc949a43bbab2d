import { ProblemError } from "../../problem.js";
import { isPassing } from "../client/api.js";
import { dispatch } from "../client/dispatch.js";
import { RateLimited } from "../client/rate-limit.js";
import { unhandledInputs } from "../commands/apply.js";
import { applyInputs } from "../commands/apply-inputs.js";
import { cancelRun } from "../commands/control.js";
import { outdatedChecks } from "../publish/checks.js";
import { deliver, dueAnswers } from "../publish/deliver.js";
import type { PublishObstacle } from "../publish/obstacles.js";
import { isBehindJournal, type PublishContext, publish } from "../publish/publish.js";
import { adoptPull } from "../publish/pull.js";
import { deleteWaitingRelay } from "../publish/relay-runs.js";
import { RunMarks } from "../publish/run-marks.js";
import { staleStatusComments } from "../publish/status-comment.js";
import { Statuses } from "../publish/statuses.js";
import { passUnmanaged } from "../publish/unmanaged.js";
import { ThreadQueue } from "../queue/thread-queue.js";
import type { Working } from "../render/status.js";
import type { Services } from "../services.js";
import { followBase } from "../thread/base-changes.js";
import type { Located } from "../thread/locate.js";
import { compareReviews } from "../thread/older-reviews.js";
import { ThreadReader } from "../thread/reader.js";
import { isAbandoned, needsJob, needsWork } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import { applyObstacle, type Obstacle } from "./apply-obstacle.js";
import { applyPending } from "./apply-pending.js";
import { type FailureContext, postUnsavedFailure, recordFailedEffect, recordFailure, WorkLost } from "./failures.js";
import { JobState } from "./job-state.js";
import { Lease } from "./lease.js";
import { enqueueNotices } from "./notices.js";
import { type PushRefusal, Superseded, save } from "./save.js";
import { startScheduledTask } from "./scheduled-tasks.js";
import { Worker } from "./worker.js";

const MAX_STATUS_RETRIES = 3;

/** What one pass of the loop hands to the next. */
interface Handover {
  /** People may have done something since the thread was last read. */
  mustRead?: boolean;
  /** The pass went through to publishing. */
  published?: boolean;
  obstacles?: Obstacle[];
}

/**
 * One job's loop on one thread. Each pass goes one way: read, decide, work, save, publish. A stage that meets something
 * ends the pass, and the next pass decides what to do about it. Steps run in the background while the loop goes on.
 */
export class JobLoop {
  private readonly store: ThreadStore;
  private readonly reader: ThreadReader;
  private readonly statuses: Statuses;
  private readonly marks: RunMarks;
  private readonly job: JobState;
  private readonly lease: Lease;
  private readonly queue: ThreadQueue;
  private worker?: Worker;
  private lastPushed?: string;
  private hasHeldLease = false;
  private hasReadBase = false;
  private hasReadBranch = false;
  private hasUnsavedWork = false;
  private statusRetries = 0;
  /** The job leaves something undone that the next one will try again. */
  private isUnfinished = false;
  /** An error that did not stop the job, but must fail it at the end. */
  private deferredError?: unknown;
  /** An error that has stopped the job. What is left to do is to save, tell people and release the lease. */
  private fatalError?: unknown;

  constructor(
    private readonly services: Services,
    private readonly located: Located,
  ) {
    const { store } = located;
    this.store = store;
    this.reader = new ThreadReader(services, store);
    this.statuses = new Statuses(services);
    this.marks = new RunMarks(services, located, this.reader, this.statuses);
    this.job = new JobState(services.job);
    this.lease = new Lease(services, store);
    this.queue = new ThreadQueue(services, located, this.reader, this.job);
    store.onRun((run) => enqueueNotices(store, this.reader, run));
  }

  /**
   * Returns the error that must fail the job, if people have been told of one. Throws Superseded when another job has
   * written to the journal, and WorkLost when steps' work cannot be saved. A new loop that is given that error as
   * `lost` records it, on the journal as it was last saved.
   */
  async run(lost?: WorkLost): Promise<unknown> {
    try {
      // The push may have landed after all, with only its reply lost.
      const isLost = lost !== undefined && lost.commit === this.store.commit;
      if (isLost) await this.read();
      let last: Handover | undefined = isLost ? await this.recover(lost) : { mustRead: true };
      while (last) last = await this.pass(last).catch((error) => this.recover(error));
    } finally {
      await this.worker?.close();
    }
    if (this.lastPushed) await deleteWaitingRelay(this.services, this.lastPushed);
    return this.fatalError ?? this.deferredError;
  }

  /** The first two stages alone, which need no lease. Returns whether a job would have anything to do. */
  async poll(): Promise<boolean> {
    await this.read();
    await this.decide({ mustRead: true });
    return this.isLeaseNeeded();
  }

  /** Undefined when the job is done. */
  private async pass(last: Handover): Promise<Handover | undefined> {
    const { services, job, lease } = this;
    await job.exclusive(async () => {
      if (last.mustRead) await this.read();
      await this.decide(last);
    });
    if (lease.phase === "free") {
      if (!(await this.isLeaseNeeded())) return undefined;
      lease.take();
      this.worker = new Worker(services, this.store, this.reader, job, this.queue);
    } else if (last.published && this.isAtRest()) await this.release();

    const mayWork = lease.phase === "held" && !this.fatalError;
    // A cancelled job has only seconds left, which it needs for saving.
    if (mayWork && this.worker?.hasWork) this.hasUnsavedWork = true;
    if (mayWork && (await this.worker?.work()) === "read") return { mustRead: !services.job.signal.aborted };
    return job.exclusive(async () => {
      const refusal = await this.save(last);
      if (refusal) return { obstacles: [refusal] };
      if (lease.phase === "held") return { published: true, obstacles: await this.publish() };
      // That save took the lease or released it.
      lease.markSaved();
      return lease.phase === "free" ? this.afterRelease() : {};
    });
  }

  private async read(): Promise<void> {
    const { services, store, reader, job, lease } = this;
    if (lease.phase === "free") await adoptPull(services.api, store);
    await Promise.all([reader.refresh(), this.queue.refresh()]);
    await followBase(
      store,
      reader,
      this.hasReadBase ? undefined : { pull: this.located.pull ?? this.located.runsPull },
    );
    this.hasReadBase = true;
    if (reader.isDeserted && !store.commit) {
      const message = `There is no issue or pull request #${store.number}.`;
      throw new ProblemError({ code: "issue.not-found", message, next: "Check the number." });
    }
    // The branch comes last, so that it is never older than a command about it.
    if (!job.isWorking) await store.current?.branch.refresh();
    this.hasReadBranch = true;
  }

  private async decide({ mustRead, published, obstacles = [] }: Handover): Promise<void> {
    const { services, store, reader, statuses, job, lease } = this;
    for (const obstacle of obstacles) {
      if (obstacle.kind === "publishing-failed") this.notePublishingFailure(obstacle);
      else await applyObstacle(this.failureContext, obstacle);
    }
    if (obstacles.some((obstacle) => obstacle.kind === "publishing-failed" && !obstacle.key)) this.retryLastStatus();
    const isAllShown = published && !store.needsSave && !job.isWorking;
    if (isAllShown) job.markPublished();
    // Publishing brings news too: a pull request that was found may have commands on it, and a green roll-up allows a merge.
    if (this.fatalError || !(mustRead || isAllShown)) return;
    const context = { services, store, reader, job };
    if (reader.isDeserted) cancelRun(context, "its issue is gone");
    if (lease.phase === "free") await startScheduledTask(context);
    if (this.isEndUnpublished()) job.markUnpublished();
    if (!job.isWorking) await compareReviews(store);
    // A reply must not name a wait that is over.
    if (store.thread.waits.run) await this.queue.review();
    const error = await applyPending(context, statuses);
    this.deferredError ??= error;
    await this.queue.review();
  }

  private async save(last: Handover): Promise<PushRefusal | undefined> {
    const { services, store, lease, worker } = this;
    if (!store.needsSave) return undefined;
    const refusal = await save(services, store, {
      message: lease.commitMessage,
      queue: this.queue,
      stepRefs: async () => (await worker?.stepRefs()) ?? {},
      lastRefusal: last.obstacles?.find((obstacle) => obstacle.kind === "push-refused"),
    });
    const pushed = store.current?.branch.pushedHere;
    if (pushed) this.statuses.markNew(pushed);
    this.lastPushed = pushed ?? this.lastPushed;
    if (!refusal && !this.job.isWorking) this.hasUnsavedWork = false;
    return refusal;
  }

  /** After a fatal error, which may lie in publishing itself, at least the replies and the notice of it go out. */
  private async publish(): Promise<PublishObstacle[]> {
    const { services, store, reader } = this;
    if (!this.fatalError) return publish(this.publishContext);
    if (this.fatalError instanceof RateLimited) return [];
    try {
      if (this.hasReadBranch) return await publish(this.publishContext);
    } catch (error) {
      services.log(`Left for the next job: ${(error as Error).message}`);
    }
    return deliver(services, store, reader, dueAnswers(store));
  }

  private notePublishingFailure({ key, error }: Extract<Obstacle, { kind: "publishing-failed" }>): void {
    // Every pass tries again, so it counts only once the job has nothing else to do.
    if (!this.fatalError && this.worker?.hasWork) return;
    if (error instanceof RateLimited) throw error;
    this.deferredError ??= error;
    const isGivenUp = key !== undefined && recordFailedEffect(this.failureContext, key, error);
    this.isUnfinished ||= !isGivenUp;
  }

  /** A new run would leave an ended one's status as it is, so that gets a few more passes first. */
  private retryLastStatus(): void {
    const { store, job } = this;
    if (this.fatalError || !store.run || store.active || this.statusRetries >= MAX_STATUS_RETRIES) return;
    this.statusRetries += 1;
    job.markUnpublished();
    store.requireSave();
  }

  private get failureContext(): FailureContext {
    const { services, store, reader } = this;
    return { services, store, reader };
  }

  private get publishContext(): PublishContext {
    const { services, located, reader, statuses, marks, job } = this;
    const working = (): Working | undefined => (job.isWorking ? { job: job.id, progress: job.progress } : undefined);
    return { services, located, reader, statuses, marks, working };
  }

  /** If it is not, a pull request that has no run still gets its roll-up, which takes no lease. */
  private async isLeaseNeeded(): Promise<boolean> {
    const { services, located, store, statuses } = this;
    if (store.needsSave || store.thread.holder || needsJob(store)) return true;
    // This job has published all that it could. Only a push since then can have left a commit without its checks.
    if (this.hasHeldLease) return (await outdatedChecks(services, located, statuses)) !== undefined && !!store.current;
    if (await isBehindJournal(this.publishContext)) return true;
    await passUnmanaged(services, located, statuses);
    return false;
  }

  /** A job that failed may have posted a run's last comment and not its status, which a new run would leave as it is. */
  private isEndUnpublished(): boolean {
    const { services, store, reader, lease } = this;
    if (lease.phase !== "free" || this.hasHeldLease || store.active) return false;
    return staleStatusComments(services, store, reader, undefined).length > 0;
  }

  private isAtRest(): boolean {
    return !this.store.needsSave && (this.fatalError !== undefined || !this.worker?.hasWork);
  }

  private async release(): Promise<void> {
    this.lease.release(this.isUnfinished);
    await this.worker?.close();
  }

  private async afterRelease(): Promise<Handover | undefined> {
    const { services, store, reader } = this;
    this.hasHeldLease = true;
    if (this.fatalError instanceof RateLimited) return undefined;
    if (this.fatalError) return this.handOverNewInputs();
    // Once a new run has begun, the last one's pull request is a thread of its own. Its commands were left to this job.
    for (const timeline of reader.formerTimelines) {
      await timeline.refresh();
      // This job may have closed it, and there is no run there to cancel.
      if (unhandledInputs({ services, store, reader }, [timeline]).some(({ kind }) => kind !== "closed"))
        await dispatch(services, timeline.number);
    }
    if (services.job.signal.aborted) return undefined;
    if (needsJob(store)) {
      // This job is out of time, so a successor carries on.
      await dispatch(services, store.number);
      return undefined;
    }
    // A job that found this one alive has left its command to it, so it looks once more.
    return { mustRead: true };
  }

  /** A command that came while this job was failing was left to it. */
  private async handOverNewInputs(): Promise<undefined> {
    const { services, store, reader } = this;
    const listKeys = (): string[] => unhandledInputs({ services, store, reader }).map(({ key }) => key);
    const known = listKeys();
    await reader.refresh();
    if (listKeys().some((key) => !known.includes(key))) await dispatch(services, store.number);
    return undefined;
  }

  /** After an error the finished work is still saved, and people are told, so that nobody waits for a job that is gone. */
  private async recover(error: unknown): Promise<Handover> {
    const { services, store, reader, job, lease, worker } = this;
    if (error instanceof Superseded) {
      await worker?.abandon(error);
      throw error;
    }
    if (job.isWorking || (worker?.answer && isPassing(error) && !needsWork(store.current))) {
      // This must not cost the step that is running. What was left undone is done in a later pass.
      services.log(`Will try again: ${(error as Error).message}`);
      worker?.reportFailure(error);
      return {};
    }
    // An answer that is being paid for goes into the same save.
    await worker?.answer;
    if (error instanceof RateLimited) return this.stopForRateLimit(error);
    if (this.fatalError || lease.phase === "releasing") return this.giveUp(error);
    if (lease.phase === "free" && !this.isWorthRecording(error)) throw error;
    this.fatalError = error instanceof WorkLost ? error.cause : error;
    await applyInputs({ services, store, reader, job }, { passingOnly: true });
    const isCancelled = store.run !== undefined && isAbandoned(store.run.state) && !this.hasReadBranch;
    this.isUnfinished = isCancelled || !recordFailure(this.failureContext, error);
    if (lease.phase === "held") store.requireSave();
    return {};
  }

  /** Pushes take no request, so the work is saved and the lease released. That counts as no failure of the run. */
  private stopForRateLimit(error: RateLimited): Handover {
    if (this.lease.phase === "free") throw error;
    this.fatalError = error;
    this.queue.waitForRequests(error.until);
    return {};
  }

  /** For an error before the lease. A ProblemError may mean that the journal is damaged, so the caller posts that. */
  private isWorthRecording(error: unknown): boolean {
    const { services, store, reader } = this;
    if (error instanceof ProblemError || !reader.timelines.every(({ isRead }) => isRead)) return false;
    if (store.needsSave) return true;
    if (!store.run) return false;
    return !isPassing(error) || unhandledInputs({ services, store, reader }).length > 0;
  }

  /** Not even the first error could be recorded. */
  private async giveUp(error: unknown): Promise<never> {
    const { services, store, lease } = this;
    if (this.hasUnsavedWork) throw new WorkLost(error, store.commit);
    // A ProblemError is posted by the caller.
    if (error instanceof ProblemError) throw error;
    if (store.needsSave && lease.phase !== "releasing")
      await postUnsavedFailure(this.failureContext, error).catch(({ message }) => services.log(message));
    if (lease.phase !== "free") services.log("The lease is left to lapse.");
    throw this.fatalError ?? error;
  }
}
