import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Hub } from "../core/hub.js";
import { createRun, currentAttempt, finishRun } from "../model/runs.js";
import type { Conclusion, GitHubEvent, Job, Run, Skip } from "../model/types.js";
import { githubContext } from "./contexts.js";
import { interpolate } from "./expressions.js";
import type { RunnerOptions } from "./job-machine.js";
import { type JobResult, RunJobs, type RunnerHost } from "./run-jobs.js";
import { isLoneJob, type Triggered, triggeredBy } from "./triggers.js";
import { WorkflowExecution } from "./workflow-execution.js";

export const CI_JOBS_AT_ONCE = Math.max(2, Math.floor(availableParallelism() / 2));
const UNLIMITED = pLimit(Infinity);

function concludeRun({ result, ran }: JobResult, jobs: Job[]): Conclusion {
  if (ran === "whole" || result === "failure" || result === "cancelled") return result;
  return jobs.every(({ conclusion }) => conclusion === "skipped") ? "skipped" : "neutral";
}

/** GitHub Actions: turns events into runs. */
export class Runner implements RunnerHost {
  /** The jobs that got a runner, in order of starting. */
  readonly jobs: Job[] = [];
  readonly skips: Skip[] = [];
  readonly folder: string;
  readonly options: RunnerOptions;
  stopped = false;
  readonly #hub: Hub;
  readonly #causes = new Map<Run, Triggered>();
  readonly #pool = pLimit(CI_JOBS_AT_ONCE);

  constructor(hub: Hub, folder: string, options: RunnerOptions) {
    this.#hub = hub;
    this.folder = folder;
    this.options = options;
    hub.deliveries.subscribe((event) => this.#receive(event));
    hub.on("attempt", (run) => hub.deliveries.track(Promise.resolve().then(() => this.#execute(run))));
  }

  stop(): void {
    this.stopped = true;
    for (const job of this.jobs) job.kill();
  }

  reportSkip(skip: Skip): void {
    this.skips.push(skip);
    this.#hub.emit("skip", skip);
  }

  async #receive(event: GitHubEvent): Promise<void> {
    if (this.stopped) return;
    const runs = triggeredBy(event).map((triggered) => {
      const run = this.#runFor(triggered);
      this.#causes.set(run, triggered);
      return triggered.needsApproval ? finishRun(run, "action_required") : this.#execute(run);
    });
    await Promise.all(runs);
  }

  #runFor({ event, workflow, source }: Triggered): Run {
    const { name, payload, run } = event;
    if (name === "workflow_dispatch" && run && !this.#causes.has(run)) return run;
    return createRun(event.repo, {
      path: workflow.path,
      name: workflow.name,
      title:
        (payload.issue ?? payload.pull_request)?.title ??
        payload.head_commit?.message.split("\n", 1)[0] ??
        workflow.name,
      event: name,
      actor: event.actor.user,
      headRepo: source.headRepo,
      headBranch: source.headBranch,
      headSha: source.headSha,
      depth: name === "workflow_run" && run ? run.depth + 1 : 0,
    });
  }

  async #execute(run: Run): Promise<void> {
    const triggered = this.#causes.get(run);
    if (!triggered || currentAttempt(run).status !== "queued") return;
    const { workflow, event, source } = triggered;
    if (workflow.error) {
      const reason = `invalid workflow file: ${workflow.error}`;
      this.reportSkip({ runId: run.id, workflow: run.name, kind: "invalid", reason });
      return finishRun(run, "failure");
    }
    const contexts = { github: githubContext(triggered, run), inputs: event.payload.inputs };
    const secrets = source.untrusted ? {} : event.repo.secrets;
    const jobs = new RunJobs(run, this, isLoneJob(triggered) ? UNLIMITED : this.#pool);
    try {
      if (workflow.runName) run.title = interpolate(workflow.runName, contexts).trim() || run.title;
      const call = { triggered, workflow, contexts, secrets, callers: [], inherited: [] };
      const result = await new WorkflowExecution(jobs, call).run();
      finishRun(run, concludeRun(result, currentAttempt(run).jobs));
    } catch (error) {
      finishRun(run, "failure");
      throw error;
    }
  }
}
