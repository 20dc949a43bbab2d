import { fingerprint } from "../../steps/agent/discussion.js";
import { findMarkdownProblem } from "../commands/syntax/markdown-limits.js";
import { mayCommand } from "../commands/syntax/parse-comment.js";
import { MAX_UNHEARD } from "../render/unheard.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Unheard } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";
import { readVisibleText } from "./post-text.js";
import { listInlinePosts, listPosts } from "./posts.js";

/** Someone who comments while the last agent works would take the next gate's work for an answer to that. */
export function recordLatePosts(store: ThreadStore, reader: ThreadReader, { run, onGitHub }: CurrentRun): void {
  const { attempts, lastWork } = run.state;
  const began = attempts.at(-1)?.visit.startedAt;
  if (began === undefined) return;
  const heard = new Set([...lastWork.values()].flatMap((work) => work.heard ?? []));
  const { items = [], count = 0 } = onGitHub.unheard ?? {};
  const posts = [...reader.timelines.flatMap(listPosts), ...reader.timelines.flatMap(listInlinePosts)];
  const late = posts.flatMap(({ key, by, isBot, at, body, url }): Unheard[] => {
    if (isBot || Date.parse(at) <= Date.parse(began) || mayCommand(body) || findMarkdownProblem(body)) return [];
    const text = readVisibleText(body);
    const isKnown = heard.has(fingerprint({ id: key, text })) || items.some((item) => item.url === url);
    return text === "" || isKnown ? [] : [{ reason: "late", name: by, url }];
  });
  if (late.length > 0)
    store.record({ type: "unheard", items: [...items, ...late].slice(-MAX_UNHEARD), count: count + late.length });
}
