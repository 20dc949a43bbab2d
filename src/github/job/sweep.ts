import { isWaitingForCi } from "../../engine/ci-wait.js";
import { statusOf } from "../../engine/state.js";
import { ProblemError, problemOf } from "../../problem.js";
import { dispatch } from "../client/dispatch.js";
import { labelNames } from "../client/label-names.js";
import { workflowOfLabel } from "../commands/input.js";
import { mayCommand } from "../commands/syntax/parse-comment.js";
import { lacksRunLabel } from "../publish/run-marks.js";
import { Statuses } from "../publish/statuses.js";
import { sweepQueue } from "../queue/tend.js";
import { ROLL_UP } from "../render/checks.js";
import type { Services } from "../services.js";
import { issueOfBranch } from "../thread/branch-names.js";
import { locate } from "../thread/locate.js";
import { UNSIGNED } from "../thread/signing.js";
import { CATCH_UP_MS } from "../thread/state.js";
import { ThreadStore } from "../thread/store.js";
import { isLeasedToOther } from "./lease.js";
import { JobLoop } from "./loop.js";
import { refuseThread } from "./reconcile.js";

/** Finds the threads whose event was dropped or whose job died, and starts a job for each. A run at rest costs none. */
export async function sweep(services: Services): Promise<void> {
  const faults: unknown[] = [];
  const woken = await sweepQueue(services).catch((error) => void faults.push(error));
  const served = new Set(woken);
  for (const number of await candidates(services)) {
    if (served.has(number)) continue;
    try {
      await serve(services, number, served).catch((error) => reportUnreadable(services, number, error));
    } catch (error) {
      services.log(`#${number} could not be checked: ${(error as Error).message}`);
      faults.push(error);
    }
  }
  // Only what nobody has been told of fails the sweep, and only after every other thread has had its turn.
  if (faults.length > 0) throw faults[0];
}

async function serve(services: Services, number: number, served: Set<number>): Promise<void> {
  const located = await locate(services, number);
  const { store } = located;
  if ((await isLeasedToOther(services, store, services.job.runId)) || served.has(store.number)) return;
  served.add(store.number).add(store.commentTarget);
  const needsJob = await new JobLoop(services, located).poll().catch((error) => {
    if (error instanceof ProblemError || !(store.run || store.needsSave)) throw error;
    // A job can tell the thread's own people.
    services.log(`#${number} is left to a job: ${error.message}`);
    return true;
  });
  if (needsJob) await dispatch(services, number);
}

async function reportUnreadable(services: Services, number: number, error: unknown): Promise<void> {
  const problem = problemOf(error);
  services.log(`#${number} cannot be read: ${problem.message}`);
  // Runs from before the App are left alone until someone addresses them.
  if (problem.code !== UNSIGNED) await refuseThread(services, number, problem);
}

/** Never lists the stored runs, so the cost follows what is open and recent, not how many runs there have been. */
async function candidates(services: Services): Promise<Set<number>> {
  const { octokit, repo } = services.api;
  const since = new Date(services.clock.now().getTime() - CATCH_UP_MS).toISOString().replace(/\.\d+/, "");
  const [open, closed, comments, pulls] = await Promise.all([
    octokit.paginate(octokit.issues.listForRepo, { ...repo, state: "open", per_page: 100 }),
    octokit.paginate(octokit.issues.listForRepo, { ...repo, state: "closed", since, per_page: 100 }),
    octokit.paginate(octokit.issues.listCommentsForRepo, { ...repo, since, per_page: 100 }),
    octokit.paginate(octokit.pulls.list, { ...repo, state: "open", per_page: 100 }),
  ]);
  const numbersOf = (some: typeof comments): Set<number> =>
    new Set(some.map(({ issue_url }) => Number(issue_url.split("/").at(-1))));
  const numbers = numbersOf(comments.filter(({ body, user }) => user?.type !== "Bot" && mayCommand(body ?? "")));
  const spoken = numbersOf(comments.filter(({ user }) => user?.login === services.bot));
  for (const issue of [...open, ...closed]) {
    const labelled = labelNames(issue).some((name) => workflowOfLabel(name) !== undefined);
    const recent = Date.parse(issue.updated_at) >= Date.parse(since);
    const ours = labelled || issue.pull_request !== undefined || spoken.has(issue.number);
    if (recent && ours) numbers.add(issue.number);
    else if (recent || ours) {
      const store = await ThreadStore.open(services, issue.number).catch(() => undefined);
      if (store && ((recent ? isUnfinished : hasSomethingDue)(store) || (!services.app && lacksRunLabel(store, issue))))
        numbers.add(issue.number);
    }
  }
  // A required check that never reports blocks a pull request that is older than Towpath, or whose checks have expired.
  const statuses = new Statuses(services);
  const listed = new Set(open.map(({ number }) => number));
  for (const pull of pulls.filter(({ number }) => !numbers.has(number))) {
    const checks = await statuses.on(pull.head.sha).catch(() => undefined);
    // A run outlives an issue that is deleted or transferred, which no list shows.
    const issue = issueOfBranch(pull);
    if (!checks?.has(ROLL_UP) || (issue !== undefined && !listed.has(issue))) numbers.add(pull.number);
  }
  return numbers;
}

/** A removed label leaves no trace in a list. Only the journal shows that a run was waiting there. */
function isUnfinished({ thread, active }: ThreadStore): boolean {
  return thread.holder !== undefined || active !== undefined || thread.asks.size > 0;
}

/** For a thread on which nothing has happened lately: whether its journal alone says that something is due. */
function hasSomethingDue({ thread, current }: ThreadStore): boolean {
  const status = current && statusOf(current.run.state);
  const reminds = status === "waiting" && (current?.config.remind_after_days ?? 0) > 0;
  const awaitsCi = current !== undefined && isWaitingForCi(current.run.state);
  const isOwed = thread.outbox.size + thread.asks.size > 0;
  return thread.holder !== undefined || isOwed || status === "running" || reminds || awaitsCi;
}
