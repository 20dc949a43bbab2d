import { ProblemError } from "../../problem.js";
import { dispatch } from "../client/dispatch.js";
import { unhandledInputs } from "../commands/apply.js";
import { outdatedChecks } from "../publish/checks.js";
import { isBehindJournal, type PublishContext, publish } from "../publish/publish.js";
import { adoptPull } from "../publish/pull.js";
import { Statuses } from "../publish/statuses.js";
import { passUnmanaged } from "../publish/unmanaged.js";
import type { Working } from "../render/status.js";
import type { Services } from "../services.js";
import type { Located } from "../thread/locate.js";
import { ThreadReader } from "../thread/reader.js";
import { needsWork } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import { applyObstacle, type Obstacle } from "./apply-obstacle.js";
import { applyPending } from "./apply-pending.js";
import { JobState } from "./job-state.js";
import { Lease } from "./lease.js";
import { enqueueFailureNotice, enqueueNotices } from "./notices.js";
import { type PushRefusal, Superseded, save } from "./save.js";
import { startScheduledTask } from "./scheduled-tasks.js";
import { Worker } from "./worker.js";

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
  private readonly job: JobState;
  private readonly lease: Lease;
  private worker?: Worker;
  private hasHeldLease = false;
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
    this.job = new JobState(services.job);
    this.lease = new Lease(services, store);
    store.onRun((run) => enqueueNotices(store, this.reader, run));
  }

  /** Throws Superseded when another job has written to the journal. */
  async run(): Promise<void> {
    try {
      let last: Handover | undefined = { mustRead: true };
      while (last) last = await this.pass(last).catch((error) => this.recover(error));
    } finally {
      await this.worker?.close();
    }
    const error = this.fatalError ?? this.deferredError;
    if (error) throw error;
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
      this.worker = new Worker(services, this.store, job);
    } else if (last.published && this.isAtRest()) await this.release();

    const mayWork = lease.phase === "held" && !this.fatalError;
    // A cancelled job has only seconds left, which it needs for saving.
    if (mayWork && (await this.worker?.work()) === "read") return { mustRead: !services.job.signal.aborted };
    return job.exclusive(async () => {
      const refusal = await this.save(last);
      if (refusal) return { obstacles: [refusal] };
      if (lease.phase === "held") return { published: true, obstacles: await publish(this.publishContext) };
      // That save took the lease or released it.
      lease.markSaved();
      return lease.phase === "free" ? this.afterRelease() : {};
    });
  }

  private async read(): Promise<void> {
    const { services, store, reader, job, lease } = this;
    if (lease.phase === "free") await adoptPull(services.api, store);
    await reader.refresh();
    // The branch comes last, so that it is never older than a command about it.
    if (!job.isWorking) await store.current?.branch.refresh();
  }

  private async decide({ mustRead, published, obstacles = [] }: Handover): Promise<void> {
    const { services, store, reader, statuses, job, lease } = this;
    for (const obstacle of obstacles) {
      if (obstacle.kind === "announcement-refused") this.deferredError ??= obstacle.error;
      else await applyObstacle(services, store, obstacle);
    }
    const isAllShown = published && !store.needsSave && !job.isWorking;
    if (isAllShown) job.markPublished();
    // Publishing brings news too: a pull request that was found may have commands on it, and a green roll-up allows a merge.
    if (this.fatalError || !(mustRead || isAllShown)) return;
    const context = { services, store, reader, job };
    if (lease.phase === "free") await startScheduledTask(context);
    const error = await applyPending(context, statuses);
    this.deferredError ??= error;
  }

  private async save(last: Handover): Promise<PushRefusal | undefined> {
    const { services, store, lease, worker } = this;
    if (!store.needsSave) return undefined;
    const refusal = await save(services, store, {
      message: lease.commitMessage,
      stepRefs: async () => (await worker?.stepRefs()) ?? {},
      lastRefusal: last.obstacles?.find((obstacle) => obstacle.kind === "push-refused"),
    });
    const pushed = store.current?.branch.pushedHere;
    if (pushed) this.statuses.markNew(pushed);
    return refusal;
  }

  private get publishContext(): PublishContext {
    const { services, located, reader, statuses, job } = this;
    const working = (): Working | undefined => (job.isWorking ? { job: job.id, progress: job.progress } : undefined);
    return { services, located, reader, statuses, working };
  }

  /** If it is not, a pull request that has no run still gets its roll-up, which takes no lease. */
  private async isLeaseNeeded(): Promise<boolean> {
    const { services, located, store, statuses } = this;
    if (store.needsSave || store.thread.holder || needsWork(store.current)) return true;
    // This job has published all that it could. Only a push since then can have left a commit without its checks.
    if (this.hasHeldLease) return (await outdatedChecks(services, located, statuses)) !== undefined && !!store.current;
    if (await isBehindJournal(this.publishContext)) return true;
    await passUnmanaged(services, located, statuses);
    return false;
  }

  private isAtRest(): boolean {
    return !this.store.needsSave && (this.fatalError !== undefined || !this.worker?.hasWork);
  }

  private async release(): Promise<void> {
    this.lease.release();
    await this.worker?.close();
  }

  private async afterRelease(): Promise<Handover | undefined> {
    const { services, store, reader } = this;
    this.hasHeldLease = true;
    if (this.fatalError) return undefined;
    // Once a new run has begun, the last one's pull request is a thread of its own. Its commands were left to this job.
    for (const timeline of reader.formerTimelines) {
      await timeline.refresh();
      if (unhandledInputs({ services, store, reader }, [timeline]).length > 0)
        await dispatch(services, timeline.number);
    }
    if (services.job.signal.aborted) return undefined;
    if (needsWork(store.current)) {
      // This job is out of time, so a successor carries on.
      await dispatch(services, store.number);
      return undefined;
    }
    // A job that found this one alive has left its command to it, so it looks once more.
    return this.deferredError ? undefined : { mustRead: true };
  }

  /** After an error the finished work is still saved, and people are told, so that nobody waits for a job that is gone. */
  private async recover(error: unknown): Promise<Handover> {
    const { services, store, worker } = this;
    if (error instanceof Superseded) await worker?.abandon(error);
    else if (this.job.isWorking) {
      // This must not cost the step that is running. What was left undone is done in a later pass.
      services.log(`Will try again: ${(error as Error).message}`);
      worker?.reportFailure(error);
      return {};
    }
    if (error instanceof Superseded || this.lease.phase !== "held" || (this.fatalError && store.needsSave)) {
      if (this.fatalError) services.log("The lease is left to lapse.");
      throw this.fatalError ?? error;
    }
    if (this.fatalError) services.log("What could not be published is left for the next job.");
    // A ProblemError is posted by the caller, with no journal.
    if (this.fatalError || error instanceof ProblemError) await this.release();
    else enqueueFailureNotice(services.job, store, this.reader.site, error as Error);
    this.fatalError ??= error;
    return {};
  }
}
