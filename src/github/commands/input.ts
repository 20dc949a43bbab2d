import type { Config } from "../../config/config.js";
import type { Access } from "../../engine/gates/approvers.js";
import { isAbandoned } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import type { JobState } from "../job/job-state.js";
import { notNow } from "../render/replies.js";
import type { ThreadServices } from "../services.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { Reaction } from "../thread/events.js";
import type { InlineItem } from "../thread/inline-comments.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";
import type { Timeline, TimelineItem } from "../thread/timeline.js";
import type { Click } from "./click.js";
import { type Command, mayCommand } from "./syntax/parse-comment.js";

interface Base {
  /** Unique in the repository. The journal lists the keys that were handled. */
  key: string;
  at: string;
  by: string;
  on: number;
}

/** Where in a review a comment stands. Without a thread, it is the review's own text. */
export interface ReviewPlace {
  id: number;
  /** The id of the thread's first comment. */
  thread?: number;
  path?: string;
}

export type CommentInput = Base & { kind: "comment"; id: number; body: string; edited: boolean; review?: ReviewPlace };
export type ClickInput = Base & Click & { kind: "click"; id: number };
export type ReviewInput = Base & { kind: "review"; id: number; approves: boolean; commit: string; body: string };

/** Something that a person did, and that may matter to a run. */
export type Input =
  | CommentInput
  | ClickInput
  | ReviewInput
  | (Base & { kind: "labeled"; label: string; byApp?: boolean })
  | (Base & { kind: "unlabeled"; label: string })
  | (Base & { kind: "closed" | "reopened" })
  | (Base & { kind: "dismissed"; review: number });

/** A click that the App refuses, and so never puts on record. */
export type Unrecorded = Base & { kind: "unrecorded" };

/** How an input was taken. A refusal changes nothing else. */
export type InputResponse = { refused: Problem } | { reaction?: Reaction; reply?: string };

export const DONE: InputResponse = { reaction: "+1" };

/** The input stays unhandled until the step that is working has stopped. */
export const LATER: InputResponse = {};

export function refuse(code: string, message: string, next: string): { refused: Problem } {
  return { refused: { code, message, next } };
}

/** For a command that does not fit where the run stands. */
export function refuseNow({ store, reader }: Pick<DecideContext, "store" | "reader">): { refused: Problem } {
  const thread = { ...store.thread, pullClosed: isPullClosed(store, reader) };
  return { refused: notNow(reader.site, thread, store.run?.state) };
}

/** The run that takes commands: one under way, or one that has finished and whose pull request is still open. */
export function findUnmerged({ store, reader }: Pick<DecideContext, "store" | "reader">): CurrentRun | undefined {
  const { active, current } = store;
  return active || !current || isAbandoned(current.run.state) || isPullClosed(store, reader) ? active : current;
}

/** A command may have come just before the merge, and been read after it. */
function isPullClosed({ thread, commentTarget }: ThreadStore, reader: ThreadReader): boolean {
  return thread.pullClosed || reader.timeline(commentTarget).items.some(({ event }) => event === "merged");
}

export const NO_ACCESS = refuse(
  "access.denied",
  "Only people with write access to this repository can direct Towpath. Nothing was run.",
  "Ask a maintainer to do it.",
);

/** What the deciding stage may use. It records in the journal and reads GitHub, and can neither save nor run a step. */
export interface DecideContext {
  services: ThreadServices;
  store: ThreadStore;
  reader: ThreadReader;
  /** Absent in the App. */
  job?: Pick<JobState, "id" | "isWorking" | "progress" | "hasUnpublishedWork" | "abortSteps">;
}

/** A command from someone with write access. */
export interface CommandContext extends DecideContext {
  input: CommentInput;
  command: Command;
  access: Access;
  /** The live configuration. Throws a ProblemError that holds the command back while it is invalid. */
  config(): Config;
}

/** Who is deciding, by comment or by review. */
export interface Decider extends DecideContext {
  input: { key: string; at: string; by: string; on: number } & (
    | { kind: "comment"; id: number; body: string; review?: ReviewPlace }
    | { kind: "click" | "review"; id: number }
    | { kind: "deferred" }
  );
  access: Access;
  config(): Config;
}

const START_LABEL = /^towpath(?:\s*:\s*(.+))?$/i;

/** The workflow that a label starts: an id, or "" for the default. Undefined for any other label. */
export function workflowOfLabel(label: string): string | undefined {
  const match = START_LABEL.exec(label.trim());
  return match ? (match[1]?.toLowerCase() ?? "") : undefined;
}

/** The inputs of an issue and its pull request, oldest first. */
export function inputsOf(timelines: readonly Timeline[], clicks: readonly ClickInput[]): Input[] {
  const inputs = timelines.flatMap(({ items, inlineComments, number }) => [
    ...items.flatMap((item) => inputOf(item, number) ?? []),
    ...inlineComments.flatMap((item) => inlineInputOf(item, number) ?? []),
  ]);
  const inOrder = [...inputs, ...clicks].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  // Times have whole seconds only. Comment ids rise across the repository, so they settle ties between the two timelines.
  const comments = inOrder.filter(isComment).sort((a, b) => b.id - a.id);
  return inOrder.map((input) => (isComment(input) ? (comments.pop() as Input) : input));
}

/** A comment in the conversation. Reviews and their comments have ids of another series. */
export function isComment(input: Input | Unrecorded): input is CommentInput | ClickInput {
  return (input.kind === "comment" && !input.review) || input.kind === "click";
}

/** Any comment by a person, whether or not it may be a command. */
export function commentOf(item: TimelineItem, on: number): CommentInput | undefined {
  const { id = 0, user, body, created_at: at = "" } = item;
  if (!user || user.type === "Bot") return undefined;
  const edited = item.updated_at !== at;
  return { kind: "comment", key: `commented-${id}`, at, by: user.login, on, id, body: body ?? "", edited };
}

export function inlineInputOf(item: InlineItem, on: number): CommentInput | undefined {
  const comment = commentOf(item, on);
  if (!comment || !mayCommand(comment.body)) return undefined;
  const review = { id: item.pull_request_review_id ?? 0, thread: item.in_reply_to_id ?? item.id, path: item.path };
  // Submitting a review may update its comments, so their times say nothing of edits.
  return { ...comment, key: `inline-${item.id}`, edited: false, review };
}

export function inputOf(item: TimelineItem, on: number): Input | undefined {
  const account = item.user ?? item.actor;
  const { id = 0, event } = item;
  const base = {
    key: `${event}-${id}`,
    at: item.submitted_at ?? item.created_at ?? "",
    by: account?.login ?? "ghost",
    on,
  };
  if (event === "closed" || event === "merged") return { ...base, kind: "closed" };
  if (event === "reopened") return { ...base, kind: "reopened" };
  const label = item.label && workflowOfLabel(item.label.name) !== undefined ? item.label.name : undefined;
  if (event === "labeled" && label && account?.type === "Bot") return { ...base, kind: event, label, byApp: true };
  if (!account || account.type === "Bot") return undefined;
  const body = item.body ?? "";
  const state = item.state?.toLowerCase();
  if (event === "commented" && mayCommand(body)) return commentOf({ ...item, user: account }, on);
  if ((event === "labeled" || event === "unlabeled") && label) return { ...base, kind: event, label };
  if (event === "reviewed" && state === "commented" && mayCommand(body))
    return { ...base, kind: "comment", id, body, edited: false, review: { id } };
  if (event === "reviewed" && (state === "approved" || state === "changes_requested")) {
    return { ...base, kind: "review", id, approves: state === "approved", commit: item.commit_id ?? "", body };
  }
  // With a commit, it was GitHub that dismissed the review, in the name of whoever pushed.
  if (event === "review_dismissed" && item.dismissed_review && !item.dismissed_review.dismissal_commit_id) {
    return { ...base, kind: "dismissed", review: item.dismissed_review.review_id };
  }
  return undefined;
}
