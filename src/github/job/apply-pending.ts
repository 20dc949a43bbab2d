import type { GateRequest } from "../../engine/events.js";
import { judgements } from "../../engine/gates/verdicts.js";
import { awaited, hasEnded, statusOf } from "../../engine/state.js";
import { coverMatcher } from "../../runtime/git/coverage.js";
import type { ApproverRules } from "../../workflow/model.js";
import { ifMissing } from "../client/api.js";
import { accessOf } from "../client/people.js";
import { applyInputs } from "../commands/apply.js";
import { cancelRun } from "../commands/control.js";
import { decide, waitingGate } from "../commands/decide.js";
import { gateComment } from "../render/gate.js";
import { doneComment, reminderComment } from "../render/notices.js";
import { questionsComment } from "../render/questions.js";
import { refusalReply } from "../render/replies.js";
import { differenceOf, liveRules, postedAnnouncements } from "../thread/announcements.js";
import { findComment } from "../thread/comments.js";
import type { Current, Desk } from "../thread/desk.js";
import type { Announcement, DeferredRevision } from "../thread/events.js";
import { staleAt } from "../thread/staleness.js";
import { answerCi } from "./ci.js";
import { enqueueAutoMergeOff, enqueueMerge } from "./merge.js";

const MAX_REMINDERS = 3;
const DAY_MS = 24 * 3600_000;

/** Whether steps must run, or a conflict be resolved, before the run can rest. */
export function needsWork({ current }: Desk): boolean {
  const status = current && statusOf(current.run.state);
  if (status === "waiting" || status === "completed") return current?.branch.behind === true;
  return status === "running";
}

/** Brings the journal up to date with what people did, and records what is then to be said. No step runs here. */
export async function applyPending(desk: Desk): Promise<void> {
  await applyInputs(desk);
  const { current, thread } = desk;
  if (!current || thread.pullClosed) return;
  if (current.branch.deleted) {
    cancelRun(desk, "its branch was deleted");
    return;
  }
  enqueueAutoMergeOff(desk, current);
  if (hasEnded(current.run.state)) foldAway(desk, current.onGitHub.announcements.at(-1));
  if (needsWork(desk) || !["waiting", "completed"].includes(statusOf(current.run.state))) return;

  for (const { visit, changed } of await staleAt(desk, current, current.branch.shown)) {
    current.run.record({ type: "reopened", path: visit.path, changed: changed.slice(0, 100) });
  }
  await applyDeferredRevisions(desk, current);
  await answerCi(desk, current);
  enqueueAutoMergeOff(desk, current);
  const status = statusOf(current.run.state);
  if (status === "waiting") await announce(desk, current);
  if (status === "completed") {
    const key = `${current.onGitHub.runId}-${current.run.state.length}`;
    const reviewable = current.onGitHub.ownBranch && current.branch.shown !== undefined;
    if (reviewable) desk.store.enqueue(`ready-${key}`, { kind: "ready" });
    await enqueueMerge(desk, current);
    if (!desk.store.knows(`done-${key}`))
      desk.store.enqueue(`done-${key}`, { kind: "comment", body: doneComment(desk.view(current)) });
  }
}

/** Requests for changes that came in while a step worked take effect now, all in one round. */
async function applyDeferredRevisions(desk: Desk, current: Current): Promise<void> {
  const { run, onGitHub } = current;
  const live = onGitHub.kept.length > 0 ? await desk.liveConfig() : undefined;
  if (!live || "problem" in live) return;
  const isDue = ({ after }: DeferredRevision): boolean =>
    statusOf(run.state) === "completed" || (waitingGate(current)?.order ?? -1) >= after;
  while (onGitHub.kept[0] && isDue(onGitHub.kept[0])) {
    const { key, by, on, fresh } = onGitHub.kept[0];
    const theirs = onGitHub.kept.filter((kept) => kept.by === by);
    const access = await accessOf(desk.services.api, by);
    const input = { kind: "kept", key, by, on, at: run.state.updatedAt } as const;
    const text = theirs.map((kept) => kept.text).join("\n\n");
    const response =
      access === "none"
        ? {}
        : await decide({ desk, input, access, config: () => live.config }, { intent: { verb: "revise" }, text, fresh });
    for (const kept of theirs) desk.store.record({ type: "taken", key: kept.key });
    if ("refused" in response)
      desk.store.enqueue(`dropped-${key}`, { kind: "comment", on, body: refusalReply(by, response.refused) });
  }
}

/** Puts the waiting gate or questions to people, unless this very version has been. */
async function announce(desk: Desk, current: Current): Promise<void> {
  const { store } = desk;
  const { run, onGitHub, branch } = current;
  const visit = awaited(run.state);
  if (!visit) return;
  const { path, asking, request } = visit;
  const commit = request.kind === "gate" ? branch.shown : undefined;
  const last = onGitHub.announcements.at(-1);
  if (last?.asking === asking && last.commit === commit && !(await wasDeleted(desk, last)))
    return remind(desk, current, last);

  const seen = postedAnnouncements(desk, current).findLast((posted) => posted.path === path);
  const replaces = seen?.asking === asking && seen.commit !== commit ? seen.commit : undefined;
  const key = `ask-${onGitHub.runId}-${onGitHub.announcements.length}`;
  let rules: ApproverRules | undefined;
  if (request.kind === "questions") {
    store.enqueue(key, { kind: "comment", body: questionsComment(desk.view(current), visit, request.questions) });
  } else {
    const live = await desk.liveConfig();
    rules = await liveRules(desk, current, visit, "config" in live ? live.config : current.config);
    const since = visit.stale?.result.commit ?? seen?.commit;
    const shown = {
      rules,
      ...(await filesOf(desk, current, request)),
      difference:
        since && since !== commit
          ? await differenceOf(desk, current, since, visit.stale ? request.covers : undefined)
          : undefined,
      replaced: replaces !== undefined,
    };
    store.enqueue(key, { kind: "comment", body: gateComment(desk.view(current), visit, request, shown) });
    const names = rules.reviewers ?? [];
    if (names.length > 0 && commit)
      store.enqueue(`reviewers-${onGitHub.runId}-${asking}`, { kind: "reviewers", names });
  }
  foldAway(desk, last);
  store.record({ type: "announced", announcement: { key, path, asking, commit, replaces, rules } });
}

/** Leaves in view only the commands that can still be given. */
function foldAway(desk: Desk, announcement: Announcement | undefined): void {
  const key = announcement?.key;
  if (key && findComment(desk, key)) desk.store.enqueue(`outdate-${key}`, { kind: "outdate", key });
}

/** The files that a gate is about: those it covers, else those changed since the gate before it. */
async function filesOf(
  desk: Desk,
  { run, branch }: Current,
  request: GateRequest,
): Promise<{ files: string[]; shownFile?: string }> {
  const { repository } = desk.services;
  const head = branch.shown ?? (await branch.targetTip());
  const fork = (await repository.mergeBase(head, await branch.targetTip())) ?? head;
  const all = await repository.changedPaths(fork, head);
  const earlier = request.covers
    ? undefined
    : judgements(run.state).findLast(({ stepType, result }) => stepType === "gate" && result?.commit)?.result?.commit;
  const recent =
    earlier && (await repository.has(earlier)) ? new Set(await repository.changedPaths(earlier, head)) : undefined;
  const files = all.filter(coverMatcher(request.covers)).filter((path) => recent?.has(path) ?? true);
  const path = request.showFile?.replace(/^\.\//, "");
  // Some workflows keep the file to review in the run folder, which travels on the hidden branch.
  const carried = path && desk.store.files.read(`runs/${run.state.start.runId}/files/${path}`);
  return { files, shownFile: path ? (carried ?? (await repository.read(head, path))) : undefined };
}

async function wasDeleted(desk: Desk, { key }: Announcement): Promise<boolean> {
  const posted = desk.thread.delivered.get(key);
  if (!posted || findComment(desk, key)) return false;
  const { octokit, repo } = desk.services.api;
  return !(await octokit.issues.getComment({ ...repo, comment_id: posted.id }).catch(ifMissing));
}

function remind(desk: Desk, current: Current, { key }: Announcement): void {
  const every = current.config.remind_after_days * DAY_MS;
  const posted = desk.thread.delivered.get(key);
  if (every === 0 || !posted) return;
  const due = Math.min(
    Math.floor((desk.services.clock.now().getTime() - Date.parse(posted.at)) / every),
    MAX_REMINDERS,
  );
  if (due > 0)
    desk.store.enqueue(`remind-${key}-${due}`, { kind: "comment", body: reminderComment(desk.view(current), posted) });
}
