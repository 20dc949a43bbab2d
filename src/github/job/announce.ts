import type { GateRequest } from "../../engine/events.js";
import { failedChecks, hasMovedSinceReview, judgements } from "../../engine/gates/verdicts.js";
import { namedCoversOf } from "../../engine/staleness/documents.js";
import { awaited } from "../../engine/state.js";
import type { Clock } from "../../retry.js";
import { coverMatcher } from "../../runtime/git/coverage.js";
import type { Repository } from "../../runtime/git/repository.js";
import type { TreeFiles } from "../../runtime/journal/tree-files.js";
import type { ApproverRules } from "../../workflow/model.js";
import { type Api, ifMissing } from "../client/api.js";
import { recordLatePosts } from "../discussion/late-posts.js";
import { gateComment } from "../render/gate.js";
import { reminderComment } from "../render/notices.js";
import { questionsComment } from "../render/questions.js";
import type { Site } from "../render/view.js";
import { requireClone, type ThreadServices } from "../services.js";
import { differenceOf, liveRules, postedAnnouncements } from "../thread/announcements.js";
import { findComment } from "../thread/comments.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import type { Announcement } from "../thread/events.js";
import { announcementKey } from "../thread/markers.js";
import type { ThreadReader } from "../thread/reader.js";
import { judgedVersion, outdatedAt } from "../thread/staleness.js";
import { effectsAbout, type Thread } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { describeCiAt } from "./ci.js";
import { listAnsweredReviewers } from "./thread-answers.js";

const MAX_REMINDERS = 3;
const DAY_MS = 24 * 3600_000;

/** Puts the waiting gate or questions to people, unless this very version has been. */
export async function announce(services: ThreadServices, store: ThreadStore, reader: ThreadReader): Promise<void> {
  const current = store.current as CurrentRun;
  const { run, onGitHub, branch } = current;
  const visit = awaited(run.state);
  if (!visit) return;
  const { path, asking, request } = visit;
  const commit = request.kind === "gate" ? branch.shown : undefined;
  const last = onGitHub.announcements.at(-1);
  // Someone who works on their own pull request after a review is not written to at each push.
  const isQuiet = !onGitHub.ownBranch && hasMovedSinceReview(run.state, commit);
  // A check that passes on `/retry` brings the gate anew. One that fails again must not end in silence.
  const hasFailedAgain = onGitHub.isRetried && failedChecks(run.state).length > 0;
  if (
    last?.asking === asking &&
    !hasFailedAgain &&
    (last.commit === commit || (isQuiet && store.thread.delivered.get(last.key))) &&
    !(await wasDeleted(services.api, store.thread, reader, last))
  )
    return remind(services.clock, store, reader.site, last);

  const seen = postedAnnouncements(store.thread, reader).findLast((posted) => posted.path === path);
  let replaces = seen?.asking === asking && seen.commit !== commit ? seen.commit : undefined;
  const fork = commit && (await branch.target.forkOf(commit));
  const key = announcementKey(onGitHub.runId, onGitHub.announcements.length);
  let rules: ApproverRules | undefined;
  const enqueueComment = (body: string): void =>
    store.enqueue(key, { kind: "comment", body }, { kind: "announcement" });
  if (request.kind === "questions") {
    enqueueComment(questionsComment(viewOf(store, reader.site), visit, request.questions));
  } else {
    const live = await reader.liveConfig();
    rules = await liveRules(services, current, visit, "config" in live ? live.config : current.config);
    const since =
      (await judgedVersion(current, visit, visit.stale?.result)) ??
      (seen && !wasPassedOver(store.thread, current, seen) ? seen : undefined);
    const covers = visit.stale ? request.covers : undefined;
    const difference =
      since?.commit && (since.commit !== commit || (onGitHub.retargeted && since.fork !== fork))
        ? await differenceOf(services.repository, current, since.commit, covers, since.fork)
        : undefined;
    if (difference?.byBase[0] && !visit.stale) replaces = seen?.commit;
    const shown = {
      rules,
      ...(await filesOf(requireClone(services.repository), store.files, current, request, fork)),
      difference,
      fork,
      replaced: replaces !== undefined,
      outdated: namedCoversOf(visit) && (await outdatedAt(current, commit)),
      ci: await describeCiAt(services.api, current, visit),
    };
    recordLatePosts(store, reader, current);
    enqueueComment(gateComment(viewOf(store, reader.site), visit, request, shown));
    const names = [...new Set([...(rules.reviewers ?? []), ...listAnsweredReviewers(store, reader)])];
    if (names.length > 0 && commit)
      store.enqueue(`reviewers-${onGitHub.runId}-${asking}`, { kind: "reviewers", names });
  }
  foldAway(store, reader, last);
  store.record({ type: "announced", announcement: { key, path, asking, commit, fork, replaces, rules } });
}

/** The run has finished since without a decision on this version, so people have seen a later one. */
function wasPassedOver(thread: Thread, { onGitHub }: CurrentRun, { asking }: Announcement): boolean {
  const hasFinished = effectsAbout(thread, "completion").some(
    ({ runId, length }) => runId === onGitHub.runId && length > asking,
  );
  return hasFinished && !onGitHub.votes.some((vote) => vote.asking === asking);
}

/** Leaves in view only the commands that can still be given. */
export function foldAway(store: ThreadStore, reader: ThreadReader, announcement: Announcement | undefined): void {
  const key = announcement?.key;
  if (key && findComment(reader, key)) store.enqueue(`outdate-${key}`, { kind: "outdate", key });
}

/** The files that a gate is about: those it covers, else those changed since the gate before it. */
async function filesOf(
  repository: Repository,
  stored: Pick<TreeFiles, "read">,
  { run, branch, onGitHub }: CurrentRun,
  request: GateRequest,
  fork: string | undefined,
): Promise<{ files: string[]; shownFile?: string }> {
  const item = request.item?.commit;
  const head = item && (await repository.has(item)) ? item : (branch.shown ?? (await branch.target.tip()));
  const all = await repository.changedPaths((head === item ? await branch.target.forkOf(head) : fork) ?? head, head);
  const earlier = request.covers
    ? undefined
    : judgements(run.state).findLast(({ stepType, result }) => stepType === "gate" && result?.commit);
  const commit = earlier?.result?.commit;
  let recent: Set<string> | undefined;
  if (commit && (await repository.has(commit))) {
    const shown = onGitHub.announcements.findLast(({ asking }) => asking === earlier.asking);
    const byBase = await branch.target.changedByBase({ commit, fork: shown?.fork }, undefined);
    recent = new Set([...(await repository.changedPaths(commit, head)), ...byBase]);
  }
  const files = all.filter(coverMatcher(request.covers)).filter((path) => recent?.has(path) ?? true);
  const path = request.showFile?.replace(/^\.\//, "");
  // Some workflows keep the file to review in the run folder, which travels on the hidden branch.
  const carried = path && stored.read(`runs/${run.state.start.runId}/files/${path}`);
  return { files, shownFile: path ? (carried ?? (await repository.read(head, path))) : undefined };
}

async function wasDeleted(
  { octokit, repo }: Api,
  thread: Thread,
  reader: ThreadReader,
  { key }: Announcement,
): Promise<boolean> {
  const posted = thread.delivered.get(key);
  if (!posted || findComment(reader, key)) return false;
  return !(await octokit.issues.getComment({ ...repo, comment_id: posted.id }).catch(ifMissing));
}

function remind(clock: Clock, store: ThreadStore, site: Site, { key }: Announcement): void {
  const every = (store.current as CurrentRun).config.remind_after_days * DAY_MS;
  const posted = store.thread.delivered.get(key);
  if (every === 0 || !posted) return;
  const due = Math.min(Math.floor((clock.now().getTime() - Date.parse(posted.at)) / every), MAX_REMINDERS);
  if (due > 0)
    store.enqueue(`remind-${key}-${due}`, { kind: "comment", body: reminderComment(viewOf(store, site), posted) });
}
