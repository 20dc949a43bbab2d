import { type GivenAccount, listAccounts } from "../../engine/accounts.js";
import type { ThreadAnswer } from "../../engine/events.js";
import { sameLogin } from "../../engine/gates/approvers.js";
import { isDropped } from "../../runtime/git/dropped.js";
import type { RepositoryReader } from "../../runtime/git/repository.js";
import { listLatePosts } from "../discussion/late-posts.js";
import { listNewAccounts } from "../render/accounts.js";
import { answerReply, type Changes, withLateComment } from "../render/thread-replies.js";
import { requireClone } from "../services.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { ThreadReply } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";

/** Replies wait until the run rests at a gate or at its end, so that they are sent together and speak of pushed commits. */
export async function enqueueThreadAnswers(
  repository: RepositoryReader,
  store: ThreadStore,
  reader: ThreadReader,
): Promise<void> {
  const current = store.current as CurrentRun;
  const { run, onGitHub } = current;
  const { runId, pull } = onGitHub;
  const since = effectsAbout(store.thread, "answers").findLast((topic) => topic.runId === runId)?.length ?? 0;
  const accounts = listAccounts(run.state, since);
  const latest = new Map<number, { answer: ThreadAnswer; index: number }>();
  for (const [index, { replies = [] }] of accounts.entries())
    for (const answer of replies)
      if (answer.text || !latest.get(answer.thread)?.answer.text) latest.set(answer.thread, { answer, index });
  if (!pull || latest.size === 0) return;

  const changes = await listLastingChanges(repository, current, accounts);
  const late = listLatePosts(reader, current);
  const replies = [...latest.values()].map(({ answer, index }): ThreadReply => {
    const body = answerReply(reader.site, answer, changes[index], changes.slice(index + 1));
    const missed = late.find(({ place }) => place?.thread === answer.thread);
    return { thread: answer.thread, body: missed ? withLateComment(body, missed.url) : body };
  });
  const { length } = run.state;
  const effect = { kind: "thread-replies", on: pull.number, replies } as const;
  store.enqueue(`answers-${runId}-${length}`, effect, { kind: "answers", runId, length });
}

/** What each visit changed, less what is again as reviewers last saw it. A judge or a later round may have undone it. */
async function listLastingChanges(
  repository: RepositoryReader,
  { branch, onGitHub }: CurrentRun,
  accounts: readonly GivenAccount[],
): Promise<(Changes | undefined)[]> {
  const head = branch.shown;
  const first = accounts.find(({ replies }) => replies)?.after ?? 0;
  const seen = onGitHub.announcements.findLast(({ asking, commit }) => commit && asking < first)?.commit;
  const clone = requireClone(repository);
  const differing = head && seen && (await clone.has(seen)) ? new Set(await clone.changedPaths(seen, head)) : undefined;
  const all: (Changes | undefined)[] = [];
  for (const { changed, commit } of accounts) {
    const files = changed.filter((path) => differing?.has(path) ?? true);
    // After a force-push the work is in other commits, and the dropped ones must not be linked.
    const linked = commit && head && (await isDropped(clone, commit, head)) ? head : commit;
    all.push(linked && files.length > 0 ? { commit: linked, files } : undefined);
  }
  return all;
}

/** Those who still request changes, once an agent has answered. GitHub counts their review until they give another. */
export function listAnsweredReviewers(store: ThreadStore, reader: ThreadReader): string[] {
  const { run, onGitHub } = store.current as CurrentRun;
  const { state } = run;
  const accounts = listNewAccounts({ state, thread: store.thread, onGitHub });
  if (!onGitHub.pull || !accounts.some(({ requestedBy, replies }) => requestedBy || replies)) return [];
  const requesters = state.accounts.flatMap(({ requestedBy = [] }) => requestedBy);
  const verdicts = new Map<string, string>();
  for (const { event, user, state: verdict = "" } of reader.timeline(onGitHub.pull.number).items)
    if (event === "reviewed" && user && !/^(commented|pending)$/i.test(verdict)) verdicts.set(user.login, verdict);
  return [...verdicts]
    .filter(([, verdict]) => verdict.toLowerCase() === "changes_requested")
    .flatMap(([login]) => (requesters.some((name) => sameLogin(name, login)) ? login : []));
}
