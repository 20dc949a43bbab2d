import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import {
  type Contexts,
  conditionAsTemplate,
  holds,
  interpolate,
  interpolateAll,
  type Outcome,
  reads,
  resolveValue,
} from "./expressions.js";
import type { JobPlan } from "./job-execution.js";
import { identifyJob } from "./job-identity.js";
import { expandMatrix, nameLeg } from "./matrix.js";
import type { JobResult, RunJobs } from "./run-jobs.js";
import { findObstacle, type SkipCause } from "./skips.js";
import { isLoneJob, type Triggered, tokenPermissions } from "./triggers.js";
import { type DeclaredPermissions, type JobDefinition, listOf, type Workflow, workflowsAt } from "./workflows.js";

/** A workflow file that is being run: the one that the event started, or one that a job calls. */
export interface WorkflowCall {
  triggered: Triggered;
  workflow: Workflow;
  contexts: Contexts;
  secrets: Record<string, string>;
  /** The names of the jobs that called it, outermost first. */
  callers: string[];
  permissions?: DeclaredPermissions;
  /** Aborted when a caller's matrix fails fast. */
  signal?: AbortSignal;
  /** What was left out of the jobs that its callers need. */
  inherited: SkipCause[];
}

/** `chain` takes in all the jobs that it needs, directly or not, as `success()` and `failure()` do. */
type ChainedResult = JobResult & { chain: Outcome };

const MAX_CALL_DEPTH = 10;
const NO_SERVICES: SkipCause = {
  kind: "container",
  reason: "its services were not started. Run your own on the same loopback ports",
};
const NO_MATRIX = [{ values: {}, shown: [] }];

function worst(outcomes: Outcome[], order: Outcome[]): Outcome | undefined {
  return order.find((outcome) => outcomes.includes(outcome));
}

/** The result of several jobs as one. */
function combine(results: JobResult[]): JobResult {
  const outcomes = results.map(({ result }) => result);
  const result = worst(outcomes, ["failure", "cancelled", "success"]) ?? "skipped";
  // An empty output does not replace that of another leg.
  const outputs = results.flatMap((each) => Object.entries(each.outputs)).toSorted((a, b) => +!!a[1] - +!!b[1]);
  const whole = results.every(({ ran }) => ran === "whole");
  const none = results.every((each) => each.ran === "none" || each.result === "skipped");
  if (whole) return { result, outputs: Object.fromEntries(outputs), ran: "whole" };
  return { result, outputs: Object.fromEntries(outputs), ran: none ? "none" : "part" };
}

/** Runs a workflow's jobs in the order of their `needs`, with their matrices and the workflows that they call. */
export class WorkflowExecution {
  readonly #jobs: RunJobs;
  readonly #call: WorkflowCall;
  readonly #results = new Map<string, Promise<ChainedResult>>();

  constructor(jobs: RunJobs, call: WorkflowCall) {
    this.#jobs = jobs;
    this.#call = call;
  }

  async run(): Promise<JobResult> {
    const { workflow, contexts, callers } = this.#call;
    const keys = Object.keys(workflow.jobs);
    const results = await Promise.all(keys.map((key) => this.#resultOf(key)));
    const jobs = Object.fromEntries(keys.map((key, index) => [key, results[index]]));
    const declared = callers.length > 0 ? workflow.on.workflow_call?.outputs : undefined;
    const outputs = Object.entries(declared ?? {}).map(([name, { value }]) => [name, value]);
    return { ...combine(results), outputs: interpolateAll(Object.fromEntries(outputs), { ...contexts, jobs }) };
  }

  #resultOf(key: string): Promise<ChainedResult> {
    const result = this.#results.get(key) ?? this.#runAfterNeeds(key);
    this.#results.set(key, result);
    return result;
  }

  async #runAfterNeeds(key: string): Promise<ChainedResult> {
    const definition = this.#call.workflow.jobs[key] as JobDefinition;
    const needed = await Promise.all(
      listOf(definition.needs).map(async (name) => ({ name, ...(await this.#resultOf(name)) })),
    );
    const order: Outcome[] = ["cancelled", "failure", "skipped"];
    const chains = needed.map(({ chain }) => chain);
    const before = worst(chains, order) ?? "success";
    const result = await this.#runJob(key, definition, needed, before);
    return { ...result, chain: worst([before, result.result], order) ?? "success" };
  }

  async #runJob(
    key: string,
    definition: JobDefinition,
    needed: (JobResult & { name: string })[],
    before: Outcome,
  ): Promise<JobResult> {
    const needs = Object.fromEntries(needed.map(({ name, result, outputs }) => [name, { result, outputs }]));
    const contexts = { ...this.#call.contexts, github: { ...this.#call.contexts.github, job: key }, needs };
    const listNeeded = (ran: JobResult["ran"]): string =>
      needed.flatMap((need) => (need.ran === ran ? need.name : [])).join(", ");
    const [notRun, partlyRun] = [listNeeded("none"), listNeeded("part")];
    const inherited = [...this.#call.inherited];
    if (partlyRun) inherited.push({ kind: "needs", reason: `it needs ${partlyRun}, which did not run as written` });
    // GitHub shows the name of a matrix job that never started with its expressions unevaluated.
    let name = String(definition.name ?? key);
    const leaveOut = (jobs: string): JobResult =>
      this.#jobs.leaveOut(this.#qualify(name), {
        kind: "needs",
        reason: `not run, because it needs ${jobs}, which did not run as written`,
      });

    try {
      if (!reads(name, ["matrix", "strategy"])) name = interpolate(name, contexts);
      if (notRun) return leaveOut(notRun);
      if (holds(definition.if, contexts, before)) return await this.#runLegs(name, definition, contexts, inherited);
      // The output that the condition reads may be one that a left-out step would have set.
      if (partlyRun && reads(conditionAsTemplate(definition.if), ["needs"])) return leaveOut(partlyRun);
      return this.#jobs.finishUnstarted(this.#qualify(name), "skipped");
    } catch (error) {
      if (partlyRun) return leaveOut(partlyRun);
      return this.#jobs.finishUnstarted(this.#qualify(name), "failure", (error as Error).message);
    }
  }

  #qualify(name: string): string {
    return [...this.#call.callers, name].join(" / ");
  }

  async #runLegs(name: string, definition: JobDefinition, outer: Contexts, inherited: SkipCause[]): Promise<JobResult> {
    const { matrix, ...settings } = resolveValue(definition.strategy, outer) ?? {};
    const legs = matrix === undefined ? NO_MATRIX : expandMatrix(matrix);
    const strategy = { "fail-fast": true, "max-parallel": legs.length, ...settings, "job-total": legs.length };
    const limit = pLimit(Number(strategy["max-parallel"]) || legs.length);
    const failFast = new AbortController();
    const signal = AbortSignal.any([failFast.signal, ...(this.#call.signal ? [this.#call.signal] : [])]);
    setMaxListeners(0, signal);
    const mayRepeat = legs.length > 1 || this.#call.callers.length > 0;

    // Towpath's job has the services of the project's CI. Whoever tries it here runs those on this computer.
    const lacksServices = isLoneJob(this.#call.triggered) && !!findObstacle({ services: definition.services }, outer);
    const needed = lacksServices ? { ...definition, services: undefined } : definition;
    const causes = lacksServices ? [...inherited, NO_SERVICES] : inherited;

    const planned = legs.map((leg, index) => {
      const contexts: Contexts = { ...outer, matrix: leg.values, strategy: { ...strategy, "job-index": index } };
      const own = reads(name, ["matrix", "strategy"]) ? interpolate(name, contexts).trim() : nameLeg(name, leg);
      const obstacle = findObstacle(needed, contexts);
      const comparable = mayRepeat && !obstacle && !definition.uses;
      const identity = comparable ? identifyJob(definition, contexts, this.#jobs.searchPath) : undefined;
      const tolerated = Boolean(resolveValue(definition["continue-on-error"], contexts));
      return { own, contexts, obstacle, identity, tolerated };
    });
    // Of legs that are the same here, the first runs. That should be one that gets the versions it asks for.
    planned.sort((a, b) => Number(b.identity?.exact ?? true) - Number(a.identity?.exact ?? true));

    const results = planned.map(async ({ own, contexts, obstacle, identity, tolerated }) => {
      if (obstacle) return this.#jobs.leaveOut(this.#qualify(own), obstacle);
      const settle = (result: JobResult): JobResult => {
        if (result.result !== "failure") return result;
        if (tolerated) return { ...result, result: "success" };
        if (strategy["fail-fast"]) failFast.abort();
        return result;
      };
      if (definition.uses) {
        return limit(async () => settle(await this.#callWorkflow(own, definition, contexts, { signal, inherited })));
      }
      const key = identity && [this.#call.workflow.path, contexts.github.job, identity.key].join("\n");
      const plan = this.#planJob(own, definition, contexts);
      return this.#jobs.execute(plan, { key, limit, signal, inherited: causes, settle });
    });
    return combine(await Promise.all(results));
  }

  #permissionsOf(definition: JobDefinition): DeclaredPermissions | undefined {
    return definition.permissions ?? this.#call.workflow.permissions ?? this.#call.permissions;
  }

  #planJob(name: string, definition: JobDefinition, contexts: Contexts): JobPlan {
    const { triggered, workflow, secrets } = this.#call;
    const permissions = tokenPermissions(triggered, this.#permissionsOf(definition));
    return { name: this.#qualify(name), triggered, workflow, definition, contexts, secrets, permissions };
  }

  async #callWorkflow(
    name: string,
    definition: JobDefinition,
    contexts: Contexts,
    rest: Pick<WorkflowCall, "signal" | "inherited">,
  ): Promise<JobResult> {
    const { triggered, secrets, callers } = this.#call;
    const uses = String(definition.uses);
    if (!uses.startsWith("./")) {
      const reason = `not run, because the local GitHub does not have ${uses}`;
      return this.#jobs.leaveOut(this.#qualify(name), { kind: "action", reason });
    }
    const workflow = workflowsAt(triggered.event.repo, triggered.source.sha).find(({ path }) => `./${path}` === uses);
    const trigger = workflow?.on.workflow_call;
    if (!workflow || !trigger) throw new Error(workflow?.error ?? `${uses} is not a reusable workflow`);
    if (callers.length >= MAX_CALL_DEPTH) throw new Error(`Workflows may call each other only ${MAX_CALL_DEPTH} deep`);

    const empty: Record<string, unknown> = { boolean: false, number: 0, string: "" };
    const defaults = Object.entries(trigger.inputs ?? {}).map(([input, declared]) => [
      input,
      declared?.default ?? empty[declared?.type ?? "string"],
    ]);
    const inputs = resolveValue({ ...Object.fromEntries(defaults), ...definition.with }, contexts);
    return new WorkflowExecution(this.#jobs, {
      ...rest,
      triggered,
      workflow,
      contexts: { github: contexts.github, inputs },
      secrets:
        definition.secrets === "inherit" ? secrets : interpolateAll(definition.secrets, { ...contexts, secrets }),
      callers: [...callers, name],
      permissions: this.#permissionsOf(definition),
    }).run();
  }
}
