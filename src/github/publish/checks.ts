import { statusOf } from "../../engine/state.js";
import { ProblemError } from "../../problem.js";
import {
  type Check,
  heldByOtherCheck,
  ORPHAN,
  ROLL_UP,
  runChecks,
  startingCheck,
  UNMANAGED,
  withdrawnChecks,
} from "../render/checks.js";
import type { Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import { hasUnseenBaseChange } from "../thread/base-changes.js";
import { isTowpathBranch, type PullFacts } from "../thread/branch-names.js";
import { siteOf, viewOf } from "../thread/current-run.js";
import { type Located, ownsPull, threadOfBranch } from "../thread/locate.js";
import { findBlockingRequest, isOneOff } from "../thread/one-off.js";
import { isWithdrawn } from "../thread/run-standing.js";
import { outdatedAt, staleAt } from "../thread/staleness.js";
import { ThreadStore } from "../thread/store.js";
import type { Statuses } from "./statuses.js";

export interface WantedChecks {
  commit: string;
  /** In the order to write them: the roll-up first when it blocks, last when it passes. */
  checks: Check[];
}

/** The checks that the thread's head commit should have, less those that it has. */
export async function outdatedChecks(
  services: ThreadServices,
  located: Located,
  statuses: Statuses,
): Promise<WantedChecks | undefined> {
  const { store, pull } = located;
  const { current, thread } = store;
  const commit = current ? current.branch.remote : pull?.state === "open" ? pull.head.sha : undefined;
  if (commit === undefined) return undefined;
  const existing = await statuses.on(commit);
  const own = await checksOf(siteOf(services), located, commit, existing);
  let [rollUp, ...others] = own as [Check, ...Check[]];
  const there = existing.get(ROLL_UP);
  if (rollUp.state === "success" && there?.state !== "success") {
    // With no run of its own, a pull request never lifts what another one's run has put on the commit.
    if (!current && there && !there.reason) return undefined;
    const hasNoSay = !current || isWithdrawn(current.run.state) || isOneOff(current);
    const other = await gatedBy(
      services,
      commit,
      thread.kind === "pull" ? store.number : store.commentTarget,
      hasNoSay,
    );
    if (other !== undefined && !current && there) return undefined;
    if (other !== undefined) rollUp = heldByOtherCheck(services.url, other);
    // The commit's other checks may be that run's.
    if (other !== undefined && hasNoSay) others = [];
  } else if (!current && there && there.state !== "pending" && rollUp.state !== "pending") {
    // What an earlier run passed holds only for the diff that it saw, and no run is left to look at another.
    const passed = [...existing.values()].filter(({ state }) => state === "success");
    if (rollUp !== ORPHAN || passed.length === 0 || !(await hasUnseenBaseChange(services.api, store))) return undefined;
    others = passed.filter(({ name }) => name !== ROLL_UP).map(({ name }) => ({ ...ORPHAN, name }));
  }
  const checks = rollUp.state === "success" ? [...others, rollUp] : [rollUp, ...others];
  const outdated = await statuses.outdated(commit, checks);
  return outdated.length > 0 ? { commit, checks: outdated } : undefined;
}

/** A thread's own checks for a commit, the roll-up first. */
async function checksOf(
  site: Site,
  { store, pull }: Located,
  commit: string,
  existing: ReadonlyMap<string, Check>,
): Promise<Check[]> {
  const { current, thread } = store;
  const request = findBlockingRequest(thread);
  if (request && (!current || request.on === store.commentTarget)) return [startingCheck(site.url, request.on)];
  if (!current) return [pull && isTowpathBranch(pull) ? ORPHAN : UNMANAGED];
  if (isOneOff(current)) return [current.onGitHub.branch.startsWith("towpath/") ? ORPHAN : UNMANAGED];
  if (isWithdrawn(current.run.state)) return withdrawnChecks(existing);
  const stale = await staleAt(current, commit);
  const outdated = statusOf(current.run.state) === "completed" ? await outdatedAt(current, commit) : undefined;
  const hasAllWork = !current.branch.unpushed && !current.branch.behind;
  return runChecks(viewOf(store, site), {
    commit,
    hasAllWork,
    stale: new Set([...stale.map(({ visit }) => visit), ...(outdated?.derived ?? [])].map(({ path }) => path)),
    existing,
  });
}

/**
 * Another open pull request that still holds this commit back. A status belongs to a commit, so passing it here would
 * pass it there. `within` also counts the earlier commits of Towpath's own branches.
 */
async function gatedBy(
  services: ThreadServices,
  commit: string,
  self: number,
  within: boolean,
): Promise<number | undefined> {
  const { octokit, repo } = services.api;
  const pulls = await octokit.paginate(octokit.repos.listPullRequestsAssociatedWithCommit, {
    ...repo,
    commit_sha: commit,
    per_page: 100,
  });
  for (const pull of pulls) {
    const shares = pull.head.sha === commit || (within && isTowpathBranch(pull));
    if (pull.number !== self && pull.state === "open" && shares && !(await passes(services, pull, commit)))
      return pull.number;
  }
  return undefined;
}

async function passes(services: ThreadServices, pull: PullFacts, commit: string): Promise<boolean> {
  try {
    const issue = await threadOfBranch(services, pull);
    const own = await ThreadStore.open(services, pull.number);
    const store = own?.run || !issue || !ownsPull(issue, pull) ? own : issue;
    // A second pull request from a run's branch has no say of its own. An earlier run's must not pass through another.
    const isOrphan = isTowpathBranch(pull) && issue?.thread.onGitHub?.branch !== pull.head.ref;
    if (!store?.run) return !(store && findBlockingRequest(store.thread)) && !(isOrphan && pull.head.sha === commit);
    await store.current?.branch.refresh();
    const [rollUp] = await checksOf(siteOf(services), { store, pull }, commit, new Map());
    return rollUp?.state === "success" && store.current?.branch.remote === commit;
  } catch (error) {
    if (error instanceof ProblemError) return false;
    throw error;
  }
}
