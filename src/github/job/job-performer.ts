import pLimit from "p-limit";
import { isLastGate } from "../../engine/gates/position.js";
import type { Outcome, Performer, VisitContext } from "../../engine/performer.js";
import { fullLabel } from "../../engine/step-keys.js";
import type { Problem } from "../../problem.js";
import { changesFiles, isAgentStep, type Step } from "../../workflow/model.js";
import type { Value } from "../../workflow/value.js";
import type { ThreadQueue } from "../queue/thread-queue.js";
import { goneBaseProblem } from "../render/base.js";
import type { Services } from "../services.js";
import { siteOf } from "../thread/current-run.js";
import { isOneOff } from "../thread/one-off.js";
import type { ThreadStore } from "../thread/store.js";
import { mergeTarget } from "../thread/target-merge.js";
import { type Checkpoints, SAVE_AFTER_MS } from "./checkpoints.js";
import { resolveConflicts } from "./conflicts.js";
import { listDueRevisions } from "./deferred-revisions.js";
import type { JobState } from "./job-state.js";
import { YIELD } from "./notices.js";
import type { JobResources } from "./resources.js";
import { hasTime } from "./time-limit.js";

interface JobPerformerParts {
  services: Services;
  store: ThreadStore;
  job: Pick<JobState, "exclusive" | "reportProgress" | "yieldOnceAt">;
  queue: Pick<ThreadQueue, "hasPlace" | "admit">;
  resources: JobResources;
  checkpoints: Checkpoints;
  /** Performs the steps themselves. */
  inner: Performer;
  signal: AbortSignal;
}

/** The steps' performer, with what a job must do around each step. */
export class JobPerformer implements Performer {
  readonly folderOf: Performer["folderOf"];
  private readonly preparing = pLimit(1);
  private readonly writes: boolean;
  /** The one that the steps' tools were made for. After `/retry` has brought another, the worker makes them again. */
  private readonly config: unknown;
  private active = 0;

  constructor(private readonly parts: JobPerformerParts) {
    const { inner, resources } = parts;
    this.folderOf = inner.folderOf;
    this.config = resources.current.run.state.config;
    this.writes = changesFiles(resources.current.bundle.root) && !isOneOff(resources.current);
  }

  contextValue(name: string): Value | undefined {
    return name === "base" ? `origin/${this.parts.resources.current.onGitHub.base}` : undefined;
  }

  async perform(step: Step, context: VisitContext): Promise<Outcome> {
    const { services, job, resources, checkpoints, inner, signal } = this.parts;
    const { clock, log } = services;
    // A typed verdict reaches a gate as a decision, under its approver rules. Only an author's default passes by itself.
    const guarded: VisitContext = {
      ...context,
      verdict: (name) => [context.verdict(name)].find((verdict) => verdict?.via === "default"),
    };
    const problem = await this.preparing(() => this.prepare(step, context));
    if (problem) return { kind: "paused", problem };
    // The base may change while the step works.
    const tip = resources.current.branch.target.lastTip;
    if (step.traits.cost === "none") return this.noteFork(context, await inner.perform(step, guarded), tip);

    log(`Step ${fullLabel(context.visit)}${step.name ? `: ${step.name}` : ""}`);
    const startedAt = clock.now().getTime();
    let outcome: Outcome;
    try {
      outcome = await inner.perform(step, guarded);
    } finally {
      this.active -= 1;
      checkpoints.addUnsavedWork(step.traits.cost === "low" ? clock.now().getTime() - startedAt : SAVE_AFTER_MS);
      job.reportProgress(undefined);
    }
    if (!signal.aborted) resources.markStepFinished();
    const { checkout } = resources.current.branch;
    if (checkout && !checkout.busy) resources.carried.pack(checkout.folder);
    return this.noteFork(context, outcome, tip);
  }

  merge(isolation: readonly string[]): Promise<boolean> {
    const { job, inner, resources } = this.parts;
    return job.exclusive(async () => {
      const merged = await inner.merge(isolation);
      await resources.current.branch.removeDropped();
      return merged;
    });
  }

  /** Takes in people's commits, and the base's if asked. */
  async catchUp(withBase: boolean): Promise<Problem | undefined> {
    const { services, store, job, resources } = this.parts;
    const { branch, onGitHub } = resources.current;
    const merges = [() => branch.refresh(), ...(withBase ? [() => mergeTarget(services.repository, branch)] : [])];
    for (const merge of merges) {
      const conflicting = await job.exclusive(merge);
      if (conflicting && !(await this.admit(true))) return YIELD;
      const problem = conflicting && (await resolveConflicts(this.parts, conflicting));
      if (problem) return problem;
    }
    if (withBase && onGitHub.wantsBase) store.note({ type: "based" });
    return undefined;
  }

  /** A result holds for its commit's diff against the base that the step saw, or that the gate showed. */
  private async noteFork({ visit }: VisitContext, outcome: Outcome, tip: string | undefined): Promise<Outcome> {
    const { services, store, resources } = this.parts;
    const { branch, onGitHub } = resources.current;
    const result = outcome.kind === "finished" ? outcome.result : undefined;
    const isReview = visit.stepType !== "gate" && result?.verdict !== undefined;
    const commit = (result?.covers || isReview) && result?.commit;
    if (!commit) return outcome;
    const shown = onGitHub.announcements.findLast((one) => one.asking === visit.asking && one.commit === commit);
    const approved = visit.stepType === "gate" ? onGitHub.judged?.get(visit.path) : undefined;
    const known = shown ?? (approved?.commit === commit ? approved : undefined);
    const fork = known?.fork ?? (await services.repository.mergeBase(commit, tip ?? (await branch.target.tip())));
    if (fork) store.note({ type: "judged", path: visit.path, commit, fork });
    return outcome;
  }

  /** Whether the repository's limits let slow work begin. */
  private async admit(usesAgent: boolean): Promise<boolean> {
    const { store, queue, checkpoints } = this.parts;
    // A place is taken by a save.
    if (!queue.hasPlace && store.needsSave) await checkpoints.beforeStep(false);
    return queue.admit("run", usesAgent);
  }

  private async prepare(step: Step, { run, visit }: VisitContext): Promise<Problem | undefined> {
    const { services, store, job, resources, checkpoints } = this.parts;
    const { branch, onGitHub } = resources.current;
    const slow = step.traits.cost !== "none";
    // The job's loop applies a waiting request for changes, which may make this step needless.
    const isRevisionDue = (): boolean => listDueRevisions(resources.current).length > 0 && job.yieldOnceAt(visit);
    const mustYield = (): boolean =>
      run.state.stop !== undefined ||
      run.state.config !== this.config ||
      store.thread.waits.run !== undefined ||
      (slow && !hasTime(services)) ||
      isRevisionDue();
    if (mustYield() || (slow && !(await this.admit(isAgentStep(step))))) return YIELD;
    if (this.active === 0 && (slow || (step.type === "gate" && !visit.request))) {
      // Verdicts on the whole change, and the last gate, are given on what would really be merged.
      const isLast = step.type === "gate" && isLastGate(resources.current.bundle, visit);
      // Were each move of the base merged after CI has begun, a busy base would keep CI from ever ending on the head.
      const isWithCi = resources.current.config.checks === "ci" && run.state.ciCommit !== undefined;
      const judges = !isWithCi && (isLast || ("covers" in step && step.covers === "diff"));
      // A run that only looks at a person's branch, or makes one change there, merges nothing into it.
      const withBase = (onGitHub.wantsBase || judges) && (onGitHub.ownBranch || this.writes);
      const problem = withBase || branch.behind ? await this.catchUp(withBase) : undefined;
      if (problem) return problem;
      if (slow) await branch.target.tip();
      // GitHub closes a pull request whose base is deleted, which ends the run.
      if (branch.target.isGone && !onGitHub.pull)
        return goneBaseProblem(siteOf(services, resources.current.config), onGitHub.base);
    }
    if (!slow) return undefined;
    await checkpoints.beforeStep(isAgentStep(step));
    if (mustYield()) return YIELD;
    this.active += 1;
    return undefined;
  }
}
