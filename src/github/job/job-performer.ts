import pLimit from "p-limit";
import { isLastGate } from "../../engine/gates/position.js";
import type { Outcome, Performer, VisitContext } from "../../engine/performer.js";
import { fullLabel } from "../../engine/step-keys.js";
import type { Problem } from "../../problem.js";
import { changesFiles, isAgentStep, type Step } from "../../workflow/model.js";
import type { Services } from "../services.js";
import type { ThreadStore } from "../thread/store.js";
import { type Checkpoints, SAVE_AFTER_MS } from "./checkpoints.js";
import { resolveConflict } from "./conflicts.js";
import type { JobState } from "./job-state.js";
import { YIELD } from "./notices.js";
import type { JobResources } from "./resources.js";
import { hasTime } from "./time-limit.js";

interface JobPerformerParts {
  services: Services;
  store: ThreadStore;
  job: Pick<JobState, "exclusive" | "reportProgress">;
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
  private active = 0;

  constructor(private readonly parts: JobPerformerParts) {
    const { inner, resources } = parts;
    this.folderOf = inner.folderOf;
    this.writes = changesFiles(resources.current.bundle.root);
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
    if (step.traits.cost === "none") return inner.perform(step, guarded);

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
    return outcome;
  }

  merge(isolation: readonly string[]): Promise<boolean> {
    const { job, inner } = this.parts;
    return job.exclusive(() => inner.merge(isolation));
  }

  /** Takes in people's commits, and the base's if asked. */
  async catchUp(withBase: boolean): Promise<Problem | undefined> {
    const { services, store, job, resources, inner, signal } = this.parts;
    const { branch, onGitHub } = resources.current;
    for (const take of withBase ? [() => branch.refresh(), () => branch.mergeTarget()] : [() => branch.refresh()]) {
      const conflict = await job.exclusive(take);
      const problem = conflict && (await resolveConflict(services, resources, inner, conflict, signal));
      if (problem) return problem;
      if (conflict) store.requireSave();
    }
    if (withBase && onGitHub.wantsBase) store.note({ type: "based" });
    return undefined;
  }

  private async prepare(step: Step, { run, visit }: VisitContext): Promise<Problem | undefined> {
    const { services, resources, checkpoints } = this.parts;
    const { branch, onGitHub } = resources.current;
    const slow = step.traits.cost !== "none";
    const mustYield = (): boolean => run.state.stop !== undefined || (slow && !hasTime(services));
    if (mustYield()) return YIELD;
    if (this.active === 0 && (slow || (step.type === "gate" && !visit.request))) {
      // Verdicts on the whole change, and the last gate, are given on what would really be merged.
      const isLast = step.type === "gate" && isLastGate(resources.current.bundle, visit);
      const judges = isLast || ("covers" in step && step.covers === "diff");
      // A run that only looks at a person's branch pushes nothing to it.
      const withBase = (onGitHub.wantsBase || judges) && (onGitHub.ownBranch || this.writes);
      const problem = withBase || branch.behind ? await this.catchUp(withBase) : undefined;
      if (problem) return problem;
    }
    if (!slow) return undefined;
    await checkpoints.beforeStep(isAgentStep(step));
    if (mustYield()) return YIELD;
    this.active += 1;
    return undefined;
  }
}
