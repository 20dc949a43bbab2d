import { type Problem, ProblemError } from "../../problem.js";
import { isRefusal } from "../client/api.js";
import { RateLimited } from "../client/rate-limit.js";
import { Statuses } from "../publish/statuses.js";
import { switchTimer, wakeLater } from "../queue/wake.js";
import { unreadableCheck } from "../render/checks.js";
import { problemComment } from "../render/replies.js";
import type { Services, ThreadServices } from "../services.js";
import { issueOfBranch } from "../thread/branch-names.js";
import { postOnce } from "../thread/comments.js";
import { locate } from "../thread/locate.js";
import { ThreadReader } from "../thread/reader.js";
import { WorkLost } from "./failures.js";
import { isLeasedToOther } from "./lease.js";
import { JobLoop } from "./loop.js";
import { Superseded } from "./save.js";

/**
 * Serves every event: reads the journal, applies what people did since, works until a person is needed, and publishes.
 * Running it again, late or twice is always safe.
 */
export async function reconcile(services: Services, number: number): Promise<void> {
  let lost: WorkLost | undefined;
  let failure: unknown;
  let thread = number;
  let enabling: Promise<void> | undefined;
  // By the time that this job has to wait, other jobs may have used the last request.
  services.api.rateLimit.onLow = () => {
    enabling ??= switchTimer(services, true);
  };
  for (;;) {
    try {
      const located = await locate(services, number);
      thread = located.store.number;
      if (await isLeasedToOther(services, located.store, services.job.runId)) return;
      failure = await new JobLoop(services, located).run(lost);
      break;
    } catch (error) {
      lost = error instanceof WorkLost ? error : undefined;
      if (lost || error instanceof Superseded) continue;
      if (error instanceof ProblemError) await refuseThread(services, number, error.problem);
      failure = error;
      break;
    }
  }
  await enabling;
  if (failure instanceof RateLimited) await comeBackLater(services, thread, failure);
  if (failure) throw failure;
}

/** No comment can be posted, so the job's failure is what tells people. */
async function comeBackLater(services: Services, thread: number, limit: RateLimited): Promise<never> {
  await wakeLater(services, thread, limit.until);
  const next = "Nothing is lost, and Towpath carries on after that. If it has not an hour later, comment `/status`.";
  throw new ProblemError(limit.toProblem(next));
}

/** The journal cannot be read or written, so nothing is recorded: people are told once, and the roll-up fails closed. */
export async function refuseThread(services: ThreadServices, number: number, problem: Problem): Promise<void> {
  const reader = ThreadReader.withoutJournal(services, number);
  const body = problemComment(reader.site, "Towpath cannot go on here", problem);
  // The conversation may be locked or gone, and the roll-up must fail all the same.
  await postOnce(services, reader, { key: `unreadable-${problem.code}`, on: number, body }).catch((error) => {
    if (!isRefusal(error)) throw error;
  });
  const { octokit, repo } = services.api;
  const statuses = new Statuses(services);
  // The journal cannot say which pull request is the run's, but its branch is named after the issue.
  for (const pull of await octokit.paginate(octokit.pulls.list, { ...repo, state: "open", per_page: 100 })) {
    if (pull.number === number || issueOfBranch(pull) === number)
      await statuses.write(pull.head.sha, [unreadableCheck(services.url, number)]);
  }
}
