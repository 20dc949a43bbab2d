import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Hub } from "../core/hub.js";
import { createRun, currentAttempt, finishJob, finishRun, startJob } from "../model/runs.js";
import type { GitHubEvent, Job, Run } from "../model/types.js";
import { githubContext } from "./contexts.js";
import { type Contexts, holds, interpolate, type Outcome } from "./expressions.js";
import { JobExecution, type RunnerOptions } from "./job-execution.js";
import { type Triggered, tokenPermissions, triggeredBy } from "./triggers.js";
import { type JobDefinition, listOf } from "./workflows.js";

interface JobResult {
  result: Outcome;
  outputs: Record<string, string>;
}

function worst(results: JobResult[], order: Outcome[]): Outcome | undefined {
  return order.find((outcome) => results.some(({ result }) => result === outcome));
}

/** GitHub Actions: turns events into runs, and runs their jobs side by side. */
export class Runner {
  /** The jobs that got a runner, in order of starting. */
  readonly jobs: Job[] = [];
  readonly #hub: Hub;
  readonly #folder: string;
  readonly #options: RunnerOptions;
  readonly #causes = new Map<Run, Triggered>();
  #stopped = false;

  constructor(hub: Hub, folder: string, options: RunnerOptions) {
    this.#hub = hub;
    this.#folder = folder;
    this.#options = options;
    hub.deliveries.subscribe((event) => this.#receive(event));
    hub.on("attempt", (run) => hub.deliveries.track(Promise.resolve().then(() => this.#execute(run))));
  }

  stop(): void {
    this.#stopped = true;
    for (const job of this.jobs) job.kill();
  }

  async #receive(event: GitHubEvent): Promise<void> {
    if (this.#stopped) return;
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
    const { workflow, event } = triggered;
    const contexts = { github: githubContext(triggered, run), inputs: event.payload.inputs };
    const started = new Map<string, Promise<JobResult>>();
    const resultOf = (key: string): Promise<JobResult> => {
      const result = started.get(key) ?? start(key);
      started.set(key, result);
      return result;
    };
    const start = async (key: string): Promise<JobResult> => {
      const definition = workflow.jobs[key];
      if (!definition) throw new Error(`${workflow.path} needs an unknown job, ${key}`);
      const names = listOf(definition.needs);
      const results = await Promise.all(names.map(resultOf));
      const needs = Object.fromEntries(names.map((name, index) => [name, results[index]]));
      const outcome = worst(results, ["cancelled", "failure", "skipped"]) ?? "success";
      return this.#job(
        run,
        triggered,
        key,
        definition,
        { ...contexts, github: { ...contexts.github, job: key }, needs },
        outcome,
      );
    };
    try {
      if (workflow.runName) run.title = interpolate(workflow.runName, contexts).trim() || run.title;
      const results = await Promise.all(Object.keys(workflow.jobs).map(resultOf));
      finishRun(run, worst(results, ["cancelled", "failure", "success", "skipped"]) ?? "failure");
    } catch (error) {
      finishRun(run, "failure");
      throw error;
    }
  }

  async #job(
    run: Run,
    triggered: Triggered,
    key: string,
    definition: JobDefinition,
    contexts: Contexts,
    before: Outcome,
  ): Promise<JobResult> {
    if (this.#stopped || currentAttempt(run).status === "completed") return { result: "cancelled", outputs: {} };
    const wanted = holds(definition.if, contexts, before);
    const job = startJob(
      run,
      tokenPermissions(triggered, definition.permissions),
      interpolate(definition.name ?? key, contexts),
    );
    if (!wanted) {
      finishJob(run, job, "skipped");
      job.kill = job.cancel = () => {};
      return { result: "skipped", outputs: {} };
    }
    const folder = join(this.#folder, String(job.id));
    const execution = new JobExecution(job, triggered, definition, contexts, folder, this.#options);
    job.cancel = () => execution.cancel();
    job.kill = () => {
      this.#hub.revokeToken(job.token);
      execution.kill();
    };
    this.jobs.push(job);
    this.#hub.emit("job", job);
    const { outcome, outputs } = await execution.run();
    finishJob(run, job, outcome);
    this.#hub.emit("job", job);
    this.#hub.deliveries.track(rm(folder, { recursive: true, force: true, maxRetries: 5 }));
    return { result: outcome, outputs };
  }
}
