import pLimit from "p-limit";
import { advance } from "../../engine/advance.js";
import { isLastGate } from "../../engine/gates/position.js";
import type { Outcome, Performer, VisitContext } from "../../engine/performer.js";
import { statusOf } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import { createPerformer } from "../../steps/performer.js";
import { allSteps, isAgentStep, isWorkStep, type Step } from "../../workflow/model.js";
import { applyInputs } from "../commands/apply.js";
import { publish } from "../publish/publish.js";
import type { Job, Services } from "../services.js";
import type { Current, Desk } from "../thread/desk.js";
import { resolveConflict } from "./conflicts.js";
import { YIELD } from "./notices.js";
import type { JobResources } from "./resources.js";
import { Superseded } from "./save.js";

/** How often the holder looks for commands. `/cancel` stops an agent within about this long. */
const POLL_MS = 10_000;
/** Quick steps share a push until they add up to this much. */
const SAVE_AFTER_MS = 15_000;
const PROGRESS_EVERY_MS = 60_000;

/** Late in a job no new step is begun. */
export function hasTime({ job, clock }: Services): boolean {
  return job.endsAt.getTime() - clock.now().getTime() >= spanOf(job) / 4;
}

/** At a job's very end the step in hand is given up, in time to save. */
function untilGivingUp({ job, clock }: Services): number {
  return Math.max(0, job.endsAt.getTime() - Math.min(spanOf(job) / 10, 5 * 60_000) - clock.now().getTime());
}

function spanOf({ startedAt, endsAt }: Job): number {
  return endsAt.getTime() - startedAt.getTime();
}

const TOO_LONG: Problem = {
  code: "job.too-short",
  message: "A step had a whole job to itself and did not finish, so another job would fare no better.",
  next: "Split the step, or raise `timeout-minutes` and the action's `job-minutes` in the Actions workflow file.",
};

/** Runs steps until the run stops or the job must. Meanwhile commands are answered and finished work is saved. */
export async function work(desk: Desk, resources: JobResources): Promise<void> {
  const current = desk.current as Current;
  const { run, bundle, config, branch } = current;
  const interrupt = new AbortController();
  const finished = new AbortController();
  const signal = AbortSignal.any([interrupt.signal, desk.services.job.signal]);
  const performer = new JobPerformer(desk, resources, createPerformer(await resources.host(config)), signal);
  if (branch.checkout) resources.carried.unpack(branch.checkout.folder);
  desk.working = { abort: () => interrupt.abort() };
  const watching = performer.watch(finished.signal);
  const { services } = desk;
  const limit = services.clock.sleep(untilGivingUp(services), finished.signal).then(() => {
    if (finished.signal.aborted) return;
    if (!resources.progressed && statusOf(run.state) === "running")
      run.record({ type: "stopped", status: "paused", problem: TOO_LONG });
    interrupt.abort();
  });
  try {
    const problem = branch.behind ? await performer.catchUp(false) : undefined;
    if (problem && !signal.aborted) run.record({ type: "stopped", status: "paused", problem });
    if (statusOf(run.state) === "running") await advance(run, bundle, performer, signal);
    if (run.state.stop?.status === "paused" && run.state.stop.problem.code === YIELD.code)
      run.record({ type: "resumed" });
  } finally {
    finished.abort();
    await Promise.all([watching, limit]);
    await desk.exclusive(() => undefined);
    desk.working = undefined;
    desk.unpublished = true;
    desk.store.needsSave = true;
  }
}

/** The steps' performer, with what a job must do around each step. */
class JobPerformer implements Performer {
  readonly folderOf: Performer["folderOf"];
  private readonly preparing = pLimit(1);
  private readonly writes: boolean;
  private unsavedMs = 0;
  private shownAt = Number.NEGATIVE_INFINITY;
  private active = 0;

  constructor(
    private readonly desk: Desk,
    private readonly resources: JobResources,
    private readonly inner: Performer,
    private readonly signal: AbortSignal,
  ) {
    this.folderOf = inner.folderOf;
    this.writes = [...allSteps(resources.current.bundle.root.steps)].some(
      (step) => step.type === "workflow" || (isWorkStep(step) && !step.readOnly && step.commit),
    );
  }

  async perform(step: Step, context: VisitContext): Promise<Outcome> {
    const { desk, resources } = this;
    const { clock, log } = desk.services;
    // A typed verdict reaches a gate as a decision, under its approver rules. Only an author's default passes by itself.
    const guarded: VisitContext = {
      ...context,
      verdict: (name) => [context.verdict(name)].find((verdict) => verdict?.via === "default"),
    };
    const problem = await this.preparing(() => this.prepare(step, context));
    if (problem) return { kind: "paused", problem };
    if (step.traits.cost === "none") return this.inner.perform(step, guarded);

    log(`Step ${context.visit.label}${step.name ? `: ${step.name}` : ""}`);
    const startedAt = clock.now().getTime();
    let outcome: Outcome;
    try {
      outcome = await this.inner.perform(step, guarded);
    } finally {
      this.active -= 1;
      this.unsavedMs += step.traits.cost === "low" ? clock.now().getTime() - startedAt : SAVE_AFTER_MS;
      if (desk.working) desk.working.progress = undefined;
    }
    resources.progressed ||= !this.signal.aborted;
    const { checkout } = resources.current.branch;
    if (checkout && !checkout.busy) resources.carried.pack(checkout.folder);
    return outcome;
  }

  merge(isolation: readonly string[]): Promise<boolean> {
    return this.desk.exclusive(() => this.inner.merge(isolation));
  }

  /** Takes in people's commits, and the base's if asked. */
  async catchUp(withBase: boolean): Promise<Problem | undefined> {
    const { desk, resources } = this;
    const { branch, onGitHub } = resources.current;
    for (const take of withBase ? [() => branch.refresh(), () => branch.mergeTarget()] : [() => branch.refresh()]) {
      const conflict = await desk.exclusive(take);
      const problem = conflict && (await resolveConflict(desk, resources, this.inner, conflict, this.signal));
      if (problem) return problem;
      if (conflict) desk.store.needsSave = true;
    }
    if (withBase && onGitHub.wantsBase) desk.store.note({ type: "based" });
    return undefined;
  }

  async watch(finished: AbortSignal): Promise<void> {
    const { desk } = this;
    const { clock, pollMs = POLL_MS } = desk.services;
    for (await clock.sleep(pollMs, finished); !finished.aborted; await clock.sleep(pollMs, finished)) {
      await this.inBackground(async () => {
        await desk.look();
        await applyInputs(desk);
        if (
          desk.store.needsSave ||
          this.unsavedMs >= SAVE_AFTER_MS ||
          clock.now().getTime() - this.shownAt >= PROGRESS_EVERY_MS
        )
          await this.show();
      });
    }
  }

  private async prepare(step: Step, { run, visit }: VisitContext): Promise<Problem | undefined> {
    const { desk } = this;
    const { branch, onGitHub } = this.resources.current;
    const slow = step.traits.cost !== "none";
    const mustYield = (): boolean => run.state.stop !== undefined || (slow && !hasTime(desk.services));
    if (mustYield()) return YIELD;
    if (this.active === 0 && (slow || (step.type === "gate" && !visit.request))) {
      // Verdicts on the whole change, and the last gate, are given on what would really be merged.
      const isLast = step.type === "gate" && isLastGate(this.resources.current.bundle, visit);
      const judges = isLast || ("covers" in step && step.covers === "diff");
      // A run that only looks at a person's branch pushes nothing to it.
      const withBase = (onGitHub.wantsBase || judges) && (onGitHub.ownBranch || this.writes);
      const problem = withBase || branch.behind ? await this.catchUp(withBase) : undefined;
      if (problem) return problem;
    }
    if (!slow) return undefined;
    if (desk.store.needsSave || this.unsavedMs >= SAVE_AFTER_MS) await desk.exclusive(() => this.show());
    // With nothing to save, the step need not wait for GitHub to show that it has begun.
    else if (isAgentStep(step) || this.shownAt < 0) void this.inBackground(() => this.show());
    if (mustYield()) return YIELD;
    this.active += 1;
    return undefined;
  }

  private show(): Promise<void> {
    if (this.unsavedMs >= SAVE_AFTER_MS) this.desk.store.needsSave = true;
    if (this.desk.store.needsSave) this.unsavedMs = 0;
    this.shownAt = this.desk.services.clock.now().getTime();
    return publish(this.desk);
  }

  /** A fault here must not cost the step that is working. What was left undone is done at the next stop. */
  private inBackground(task: () => Promise<void>): Promise<void> {
    return this.desk.exclusive(task).catch((error) => {
      // Nothing that the step does from here on could be saved.
      if (error instanceof Superseded) this.desk.working?.abort();
      else this.desk.services.log(`Will try again: ${(error as Error).message}`);
    });
  }
}
