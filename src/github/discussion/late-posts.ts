import { fingerprint } from "../../steps/agent/discussion.js";
import { changesFiles } from "../../workflow/model.js";
import { findMarkdownProblem } from "../commands/syntax/markdown-limits.js";
import { isMereApproval } from "../commands/syntax/near-miss.js";
import { mayCommand } from "../commands/syntax/parse-comment.js";
import { MAX_UNHEARD } from "../render/unheard.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Unheard } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";
import { readVisibleText } from "./post-text.js";
import { listInlinePosts, listPosts, type Post } from "./posts.js";

/**
 * What people wrote too late for the last agent that changes files, though a reviewer after it may have read it.
 * Where no agent changes files, the last of any kind counts.
 */
export function listLatePosts(reader: ThreadReader, { run, bundle }: CurrentRun): Post[] {
  const { attempts, lastWork, remarks } = run.state;
  const writer = changesFiles(bundle.root)
    ? attempts.findLast(({ workKey }) => lastWork.get(workKey)?.changed.length)
    : undefined;
  const last = writer ?? attempts.at(-1);
  if (!last) return [];
  const had = new Set(
    [...lastWork.values()].flatMap(({ heard = [], seen = [] }) => (writer ? heard : [...heard, ...seen])),
  );
  // The words of an approving review have a note of their own.
  const approvals = remarks.filter(({ after }) => after > (attempts.at(-1)?.after ?? 0));
  const posts = [...reader.timelines.flatMap(listPosts), ...reader.timelines.flatMap(listInlinePosts)];
  return posts.filter(({ key, by, isBot, at, body }) => {
    if (isBot || Date.parse(at) <= Date.parse(last.visit.startedAt)) return false;
    if (mayCommand(body) || findMarkdownProblem(body)) return false;
    const text = readVisibleText(body);
    const isRemark = approvals.some((remark) => remark.by === by && remark.text.includes(text));
    return text !== "" && !isRemark && !isMereApproval(text) && !had.has(fingerprint({ id: key, text }));
  });
}

/** Whoever wrote one would take the next gate's work, or the finished work, for an answer to it. */
export function recordLatePosts(store: ThreadStore, reader: ThreadReader, current: CurrentRun): void {
  const { items = [], count = 0 } = current.onGitHub.unheard ?? {};
  const late = listLatePosts(reader, current)
    .filter(({ url }) => !items.some((item) => item.url === url))
    .map(({ by, url }): Unheard => ({ reason: "late", name: by, url }));
  if (late.length > 0)
    store.record({ type: "unheard", items: [...items, ...late].slice(-MAX_UNHEARD), count: count + late.length });
}
