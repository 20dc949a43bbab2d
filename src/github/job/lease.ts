import { statusOf } from "../../engine/state.js";
import { isJobRunning } from "../client/jobs.js";
import { abandonedProblem } from "../render/check-runs.js";
import type { Services, ThreadServices } from "../services.js";
import { needsWork, needsWorkNow } from "../thread/run-standing.js";
import { countDeaths } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";

/** Each job that dies or fails may have paid for a step. After this many at the same place, a person is asked. */
export const MAX_DEATHS = 3;

const COMMIT_MESSAGES = { taking: "Take the lease", releasing: "Let go of the lease" };

/** One job's sole right to a thread. Taking it and releasing it are events, which count once they are saved. */
export class Lease {
  private state: "free" | "taking" | "held" | "releasing" = "free";

  constructor(
    private readonly services: Pick<Services, "job" | "url" | "workflowFile">,
    private readonly store: ThreadStore,
  ) {}

  get phase(): Lease["state"] {
    return this.state;
  }

  /** For the next save. */
  get commitMessage(): string {
    return this.state === "taking" || this.state === "releasing" ? COMMIT_MESSAGES[this.state] : "Save the run";
  }

  take(): void {
    const { services, store } = this;
    const deaths = countDeaths(store.thread, describePlace(store));
    if (deaths >= MAX_DEATHS && needsWork(store.current)) {
      const problem = abandonedProblem(deaths, `${services.url}/actions/workflows/${services.workflowFile}`);
      store.run?.record({ type: "stopped", status: "paused", problem });
    }
    const { runId, attempt } = services.job;
    store.record({ type: "leased", job: { runId, attempt }, place: describePlace(store) });
    this.state = "taking";
  }

  /** A job that leaves steps to be done counts like one that died, whatever has stopped it. */
  release(hasFailed: boolean): void {
    const unfinished = hasFailed || needsWorkNow(this.store);
    this.store.record({ type: "released", ...(unfinished && { unfinished }) });
    this.state = "releasing";
  }

  markSaved(): void {
    if (this.state === "taking") this.state = "held";
    if (this.state === "releasing") this.state = "free";
  }
}

/** Whether enough jobs have failed here that nothing more should be left to the next. */
export function isLastTry({ thread }: ThreadStore): boolean {
  return thread.deaths + 1 >= MAX_DEATHS;
}

/** Changes when the run gets anywhere. A comment, a merge of the base or a half-done step does not change it. */
function describePlace({ run }: ThreadStore): string {
  if (!run) return "no run";
  const { state } = run;
  const results = [...state.visits.values()].filter(({ result }) => result !== undefined);
  const newest = results.reduce((order, visit) => Math.max(order, visit.order), 0);
  return `${state.start.runId} ${results.length} ${newest} ${statusOf(state)}`;
}

/** Whether a job that is still running holds the thread. An earlier attempt of `ownRunId` is not. */
export async function isLeasedToOther(
  { api, log }: Pick<ThreadServices, "api" | "log">,
  { thread: { holder }, number }: ThreadStore,
  ownRunId?: number,
): Promise<boolean> {
  if (!holder || holder.runId === ownRunId || !(await isJobRunning(api, holder))) return false;
  log(`Run ${holder.runId} is working on #${number}, and will see whatever is new.`);
  return true;
}
