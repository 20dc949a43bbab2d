import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { LimitFunction } from "p-limit";
import { currentAttempt, finishJob, setJobStatus, startJob } from "../model/runs.js";
import type { Conclusion, Job, Run, Skip } from "../model/types.js";
import type { Outcome } from "./expressions.js";
import { JobExecution, type JobPlan } from "./job-execution.js";
import { basePath, type RunnerOptions } from "./job-machine.js";
import { concludeJob, describeCause, type SkipCause, summarizeSkips, weakensResult } from "./skips.js";

export interface JobResult {
  /** As `needs` shows it. */
  result: Outcome;
  outputs: Record<string, string>;
  /** How much of what GitHub would have run was run here. */
  ran: "whole" | "part" | "none";
}

/** What the runs of one local GitHub share. */
export interface RunnerHost {
  folder: string;
  options: RunnerOptions;
  jobs: Job[];
  stopped: boolean;
  reportSkip(skip: Skip): void;
}

interface Scheduling {
  /** Of the jobs with one key, only the first runs. */
  key: string | undefined;
  /** The matrix's `max-parallel`. */
  limit: LimitFunction;
  signal: AbortSignal;
  inherited: SkipCause[];
  /** Called before the next job may start, so that failing fast stops it. */
  settle(result: JobResult): JobResult;
}

const CANCELLED: JobResult = { result: "cancelled", outputs: {}, ran: "whole" };

/** The jobs of one attempt of a run, each from its queued check run to its conclusion. */
export class RunJobs {
  readonly #run: Run;
  readonly #host: RunnerHost;
  readonly #pool: LimitFunction;
  readonly #firstByKey = new Map<string, { name: string; result: Promise<JobResult> }>();

  constructor(run: Run, host: RunnerHost, pool: LimitFunction) {
    this.#run = run;
    this.#host = host;
    this.#pool = pool;
  }

  get searchPath(): string {
    return basePath(this.#host.options);
  }

  get #ended(): boolean {
    return this.#host.stopped || currentAttempt(this.#run).status === "completed";
  }

  /** A job that GitHub would not start either. */
  finishUnstarted(name: string, result: "skipped" | "failure", error?: string): JobResult {
    if (this.#ended) return CANCELLED;
    const job = startJob(this.#run, {}, name);
    if (error) job.log += `##[error]${error}\n`;
    this.#finish(job, result, []);
    return { result, outputs: {}, ran: "whole" };
  }

  /** A job that GitHub would run, and this computer does not. */
  leaveOut(name: string, cause: SkipCause): JobResult {
    if (this.#ended) return CANCELLED;
    const job = startJob(this.#run, {}, name);
    this.#report(job, cause);
    this.#finish(job, "skipped", [cause]);
    return { result: "skipped", outputs: {}, ran: "none" };
  }

  async execute(plan: JobPlan, scheduling: Scheduling): Promise<JobResult> {
    if (this.#ended) return CANCELLED;
    const { key } = scheduling;
    const first = key === undefined ? undefined : this.#firstByKey.get(key);
    if (first) {
      this.leaveOut(plan.name, { kind: "duplicate", reason: `not run, because here it would repeat "${first.name}"` });
      const result = await first.result;
      return result.ran === "whole" ? { ...result, ran: "part" } : result;
    }
    const result = this.#queue(plan, scheduling);
    if (key !== undefined) this.#firstByKey.set(key, { name: plan.name, result });
    return result;
  }

  #queue(plan: JobPlan, { limit, signal, inherited, settle }: Scheduling): Promise<JobResult> {
    const job = startJob(this.#run, plan.permissions, plan.name);
    setJobStatus(this.#run, job, "queued");
    job.kill = job.cancel = () => this.#finish(job, "cancelled", []);
    signal.addEventListener("abort", () => job.cancel());
    const start = async (): Promise<JobResult> => {
      if (signal.aborted || this.#ended) job.cancel();
      return job.status === "completed" ? CANCELLED : settle(await this.#start(job, plan, inherited));
    };
    return limit(() => this.#pool(start));
  }

  async #start(job: Job, plan: JobPlan, inherited: SkipCause[]): Promise<JobResult> {
    const { hub } = this.#run.repo;
    const causes: SkipCause[] = [];
    const onSkip = (cause: SkipCause): void => {
      causes.push(cause);
      this.#report(job, cause);
    };
    const folder = join(this.#host.folder, String(job.id));
    const execution = new JobExecution(job, plan, folder, this.#host.options, onSkip);
    job.cancel = () => execution.cancel();
    job.kill = () => {
      hub.revokeToken(job.token);
      execution.kill();
    };
    setJobStatus(this.#run, job, "in_progress");
    this.#host.jobs.push(job);
    hub.emit("job", job);
    inherited.forEach(onSkip);

    const { outcome, outputs, didWork, halted } = await execution.run();
    const conclusion = concludeJob(outcome, causes, didWork);
    this.#finish(job, conclusion, causes);
    hub.emit("job", job);
    hub.deliveries.track(rm(folder, { recursive: true, force: true, maxRetries: 5 }));
    if (outcome === "success" && (halted || conclusion === "skipped"))
      return { result: "skipped", outputs, ran: "none" };
    return { result: outcome, outputs, ran: causes.some(weakensResult) ? "part" : "whole" };
  }

  #report(job: Job, cause: SkipCause): void {
    job.log += `##[warning]Local GitHub: ${describeCause(cause)}\n`;
    this.#host.reportSkip({ runId: this.#run.id, workflow: this.#run.name, job: job.name, ...cause });
  }

  #finish(job: Job, conclusion: Conclusion, causes: SkipCause[]): void {
    const check = this.#run.repo.checkRuns.get(job.id);
    if (check && causes.length > 0) check.output = { ...summarizeSkips(conclusion, causes), text: null };
    job.kill = job.cancel = () => {};
    finishJob(this.#run, job, conclusion);
  }
}
