import type { Config } from "../../config/config.js";
import { advance } from "../../engine/advance.js";
import { MAX_ROUNDS, RESTLESS } from "../../engine/staleness/restless.js";
import { statusOf } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { createPerformer } from "../../steps/performer.js";
import type { ThreadQueue } from "../queue/thread-queue.js";
import type { Services } from "../services.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { ThreadReader } from "../thread/reader.js";
import { needsWorkNow } from "../thread/run-standing.js";
import { reopenStaleWork } from "../thread/staleness.js";
import type { ThreadStore } from "../thread/store.js";
import { Answerer } from "./ask/answerer.js";
import { JobPerformer } from "./job-performer.js";
import type { JobState } from "./job-state.js";
import { YIELD } from "./notices.js";
import { JobResources } from "./resources.js";
import { POLL_MS, RunningSteps } from "./running-steps.js";
import type { StepRefs } from "./save.js";
import { canBeginWork, millisecondsUntilGivingUp } from "./time-limit.js";

const TOO_LONG: Problem = {
  code: "job.too-short",
  message: "A step did not finish within a job's time limit, so it is not started again.",
  next: "Split the step, or raise `timeout-minutes` and the action's `job-minutes` in the Actions workflow file.",
};

/** The work stage, for the length of one lease: runs steps until the run stops or the job must, and answers questions. */
export class Worker {
  private resources?: JobResources;
  private steps?: RunningSteps;
  private readonly answerer: Answerer;
  private rounds = 0;
  /** The loop has not saved and published since it last read, or since an answer was begun. */
  private isSaveDue = false;

  constructor(
    private readonly services: Services,
    private readonly store: ThreadStore,
    private readonly reader: ThreadReader,
    private readonly job: JobState,
    private readonly queue: ThreadQueue,
  ) {
    this.answerer = new Answerer(services, store, reader, queue);
  }

  /** Whether steps or a question are being worked on, or are due and this job can still take them up. */
  get hasWork(): boolean {
    return this.hasSteps || this.answerer.hasWork;
  }

  /** Set while an agent is answering a question. */
  get answer(): Promise<void> | undefined {
    return this.answerer.current;
  }

  /** Starts what is due, and waits until the loop is needed. Returns the stage that it is needed for. */
  async work(): Promise<"read" | "save"> {
    if (this.answerer.beginNext(() => this.steps?.requestCheckpoint())) this.isSaveDue = true;
    const stage = await (this.hasSteps ? this.workOnSteps() : this.waitForAnswer());
    this.isSaveDue = stage === "read";
    return stage;
  }

  private get hasSteps(): boolean {
    const { services, store } = this;
    return this.steps !== undefined || (needsWorkNow(store) && canBeginWork(services));
  }

  /** The job holds the lease meanwhile, so it must go on looking for commands. */
  private async waitForAnswer(): Promise<"read" | "save"> {
    const { answer, services } = this;
    if (!answer || this.isSaveDue) return "save";
    const ended = new AbortController();
    await Promise.race([answer, services.clock.sleep(services.pollMs ?? POLL_MS, ended.signal)]);
    ended.abort();
    return "read";
  }

  private async workOnSteps(): Promise<"read" | "save"> {
    const current = this.store.current as CurrentRun;
    if (!this.steps && ++this.rounds > MAX_ROUNDS) {
      current.run.record({ type: "stopped", status: "paused", problem: RESTLESS });
      return "read";
    }
    this.steps ??= await this.start(current);
    const need = await this.steps.next();
    if (need === "ended") await this.end(this.steps);
    return need === "checkpoint" ? "save" : "read";
  }

  reportFailure(error: unknown): void {
    this.steps?.reportFailure(error);
  }

  /** Ends the running steps, when nothing that they do could be saved. */
  async abandon(error: unknown): Promise<void> {
    this.job.abortSteps();
    await this.steps?.abandon(error);
  }

  async stepRefs(): Promise<StepRefs> {
    return (this.store.current && (await this.resources?.hiddenRefs())) ?? {};
  }

  async close(): Promise<void> {
    await this.answerer.close();
    await this.resources?.close();
  }

  private async start(current: CurrentRun): Promise<RunningSteps> {
    const { services, store, job, queue } = this;
    if (this.resources?.current !== current) {
      await this.resources?.close();
      this.resources = new JobResources(services, store, this.reader, current, (line) => job.reportProgress(line));
    }
    const { resources } = this;
    const inner = createPerformer(await resources.host(await this.withLiveNetwork(current.config)));
    if (current.branch.checkout) resources.carried.unpack(current.branch.checkout.folder);
    const signal = AbortSignal.any([job.beginSteps(), services.job.signal]);
    return new RunningSteps(services, store, async (checkpoints) => {
      const performer = new JobPerformer({ services, store, job, queue, resources, checkpoints, inner, signal });
      await this.withinTimeLimit(resources, () => runSteps(current, performer, signal));
    });
  }

  /** People are told to list a blocked host on the default branch, so that must hold whichever command they send next. */
  private async withLiveNetwork(config: Config): Promise<Config> {
    const live = await this.reader.liveConfig().catch((error: Error) => {
      this.services.log(
        `The run keeps its own \`network\`, since the configuration could not be read: ${error.message}`,
      );
    });
    return live && "config" in live ? { ...config, network: live.config.network } : config;
  }

  private async end({ done }: RunningSteps): Promise<void> {
    this.steps = undefined;
    this.job.endSteps();
    this.store.requireSave();
    await done;
  }

  private async withinTimeLimit(resources: JobResources, action: () => Promise<void>): Promise<void> {
    const { services, job } = this;
    const { run } = resources.current;
    const finished = new AbortController();
    void services.clock.sleep(millisecondsUntilGivingUp(services), finished.signal).then(() => {
      if (finished.signal.aborted) return;
      if (!resources.hasFinishedStep && statusOf(run.state) === "running")
        run.record({ type: "stopped", status: "paused", problem: TOO_LONG });
      job.abortSteps();
    });
    await action().finally(() => finished.abort());
  }
}

async function runSteps(current: CurrentRun, performer: JobPerformer, signal: AbortSignal): Promise<void> {
  const { run, bundle, branch } = current;
  const problem = branch.behind ? await performer.catchUp(false) : undefined;
  if (problem && !signal.aborted) run.record({ type: "stopped", status: "paused", problem });
  // No step is paid for on the strength of an approval or a document that has changed meanwhile.
  if (statusOf(run.state) === "running") await reopenStaleWork(current);
  if (statusOf(run.state) === "running") await advance(run, bundle, performer, signal);
  if (run.state.stop?.status === "paused" && run.state.stop.problem.code === YIELD.code)
    run.record({ type: "resumed" });
}
