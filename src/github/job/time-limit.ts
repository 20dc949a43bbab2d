import type { Job, Services } from "../services.js";

type Timing = Pick<Services, "job" | "clock">;

/** Whether this job may take up steps or a question. If it may not, a successor does. */
export function canBeginWork(services: Timing): boolean {
  return !services.job.signal.aborted && !services.job.lacksToolchains && hasTime(services);
}

/** Late in a job no new step is begun. */
export function hasTime({ job, clock }: Timing): boolean {
  return job.endsAt.getTime() - clock.now().getTime() >= spanOf(job) / 4;
}

/** At a job's very end the running step is given up, in time to save. */
export function millisecondsUntilGivingUp({ job, clock }: Timing): number {
  return Math.max(0, job.endsAt.getTime() - Math.min(spanOf(job) / 10, 5 * 60_000) - clock.now().getTime());
}

function spanOf({ startedAt, endsAt }: Job): number {
  return endsAt.getTime() - startedAt.getTime();
}
