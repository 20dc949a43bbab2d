import type { Path, Usage } from "../../engine/events.js";
import type { GateResponse } from "../../engine/gates/binding.js";
import type { StepKey } from "../../engine/step-keys.js";
import type { Problem } from "../../problem.js";
import type { ApproverRules } from "../../workflow/model.js";

/** One attempt of one Actions run. */
export interface JobId {
  runId: number;
  attempt: number;
}

export type Reaction = "+1" | "-1" | "confused" | "eyes" | "rocket";

export interface ReactionEffect {
  kind: "reaction";
  comment: number;
  content: Reaction;
  /** The comment is in a review thread. */
  inline?: boolean;
}

/** A question that a person put to an agent with `/ask`. */
export interface Ask {
  key: string;
  by: string;
  on: number;
  at: string;
  text: string;
  /** The id of the first comment of the review thread that it was asked in. */
  thread?: number;
}

export interface ThreadReply {
  /** The id of the review thread's first comment. */
  thread: number;
  body: string;
}

/** Something to do on GitHub once. It is saved before it is done, and each kind is safe to try twice. */
export type Effect =
  /** Without `on`, the comment goes to the pull request, or to the issue while there is none. */
  | { kind: "comment"; on?: number; body: string }
  /** Replies in the review threads of a pull request. They are posted together. */
  | { kind: "thread-replies"; on: number; replies: ThreadReply[] }
  /** What is said without a comment of its own, since it needs nobody. Mere progress is `folded`. See outbox.ts. */
  | { kind: "note"; body: string; folded?: boolean }
  | ReactionEffect
  | { kind: "label"; name: string }
  | { kind: "reviewers"; names: string[] }
  | { kind: "dismiss"; review: number; by: string }
  /** Folds away the comment that was delivered under another key. */
  | { kind: "outdate"; key: string }
  | { kind: "describe"; title: string; body: string }
  | { kind: "merge"; commit: string; auto: boolean }
  | { kind: "auto-merge-off" }
  /** Has an earlier run's pull request no longer close the issue, nor be merged by itself. */
  | { kind: "retire"; pull: Pull; close: boolean }
  | { kind: "ready" };

/** What an effect is about, where later decisions depend on that. Its key only tells it from other effects. */
export type Topic =
  /** The comment that puts a gate or questions to people. */
  | { kind: "announcement" }
  /** The comment that says why a run has stopped. */
  | { kind: "stop" }
  /**
   * What follows a run's end. `length` is that of its journal then: any later event overtakes it. Two comments with the
   * same `news` would say the same.
   */
  | { kind: "completion"; runId: string; length: number; news?: string }
  | { kind: "report"; runId: string; step: StepKey }
  /** The replies to review threads that agents had given when the run's journal had this `length`. */
  | { kind: "answers"; runId: string; length: number }
  /** What is said of one commit's failing CI. */
  | { kind: "ci"; runId: string }
  | { kind: "merge"; runId: string; commit: string }
  /** The comment that says why an input has to wait. */
  | { kind: "held"; input: string }
  /** The comment that says what a job could not do. It is void once the `effect` with that key has left the outbox. */
  | { kind: "failure"; effect?: string }
  | { kind: "reply"; input: string }
  /** A reply to someone without write access. */
  | { kind: "denial"; input: string; day: string; by: string };

export interface QueuedEffect {
  key: string;
  effect: Effect;
  topic?: Topic;
  /** For a comment or note that shows code or output: the work branch's commit at the time. */
  quotes?: string;
  isNote?: boolean;
  /** The keys of the notes that were waiting when this comment was queued. */
  carries?: string[];
}

/** A request to start a run, kept until the run has begun, so that `/retry` can take it up. */
export interface StartRequest {
  workflow?: string;
  /** Typed by a person with write access, or set in the configuration. */
  inputs: Record<string, string>;
  /** The rest of the `/run` comment. */
  text?: string;
  by: string;
  at: string;
  /** The issue or pull request on which it was asked. */
  on: number;
  label?: string;
  /** The scheduled task that opened the issue. */
  task?: string;
  /** Asked for by a command that makes one change, such as `/fix`. */
  oneOff?: boolean;
}

/** Where a run's work lives. */
export interface Placement {
  runId: string;
  by: string;
  title: string;
  /** Removing this label cancels the run. */
  label?: string;
  branch: string;
  /** The branch to merge into. Once there is a pull request, it follows that one's base. */
  base: string;
  /** The base was named, so the default branch never takes its place. */
  chosenBase?: boolean;
  /** Whether Towpath made the branch, and so opens its pull request. */
  ownBranch: boolean;
  /** The run began on a draft, and will not mark it ready. */
  foundDraft?: boolean;
  /** It took the place of another workflow's run, so withdrawing it must not let the pull request pass. */
  replacesOther?: boolean;
  /** See one-off.ts. */
  oneOff?: boolean;
  /** The pull request of an earlier run on the issue. What people wrote there may say why this one was started. */
  formerPull?: number;
  /** The default branch had no Actions workflow of the project's own, so none can wait for approval. */
  withoutWorkflows?: boolean;
  /** The default branch's commit that the run's rules come from. */
  rules: string;
  pull?: Pull;
}

export interface Pull {
  number: number;
  nodeId: string;
}

/** One version of a gate, or one set of questions, as it was put to people. Its comment is queued under `key`. */
export interface Announcement {
  key: string;
  path: Path;
  asking: number;
  commit?: string;
  /** The base's commit that the diff was against. */
  fork?: string;
  /** It took the place of an earlier version because the branch moved. */
  replaces?: string;
  /** Who it said may decide. For display only: each decision is held to the rules of its own moment. */
  rules?: ApproverRules;
}

export interface Vote {
  path: Path;
  asking: number;
  commit?: string;
  by: string;
  choice: string;
  review?: number;
}

/** A request for changes that arrived while a step was working. */
export interface DeferredRevision {
  key: string;
  by: string;
  on: number;
  text: string;
  fresh?: boolean;
  /** The order of the run's furthest visit at the time. A gate before that one is about other work. */
  after: number;
  /** The id of the gate whose work it is about. */
  gate?: string;
  /** The files of its inline comments. */
  files?: string[];
}

export type AttachmentFault = "refused" | "unreachable" | "too-large" | "not-readable" | "too-many";

/** A comment, a linked issue or an attachment that an agent was not given. */
export interface Unheard {
  reason: "outsider" | "unchecked" | "late" | "too-complex" | "outsiders-issue" | "too-many-issues" | AttachmentFault;
  /** The comment's author, the number or the attachment's label. */
  name: string;
  url: string;
}

/** Why work that is due waits without a runner. */
export type Wait =
  | { reason: "runs"; limit: number }
  | { reason: "daily-cost"; limit: number; until: string }
  | { reason: "rate-limit"; until: string };

/** The run's steps, or the thread's questions. */
export type Waiter = "run" | "asks";

export type ThreadEvent =
  /** What people did before `since` is older than Towpath's interest in the thread. */
  | { type: "opened"; format: number; kind: "issue" | "pull"; since: string }
  /** Two jobs with the same `place` began with the run at the same point. */
  | { type: "leased"; job: JobId; place?: string }
  /** `unfinished`: the job leaves something for the next one to do. */
  | { type: "released"; unfinished?: boolean }
  /** Without `wait`, the wait is over. */
  | { type: "waits"; who: Waiter; wait?: Wait }
  | { type: "handled"; key: string }
  /** Adds an effect to the outbox. */
  | ({ type: "owed" } & QueuedEffect)
  /** The job of this Actions run could not carry out the effect, which stays queued. */
  | { type: "undelivered"; key: string; runId: number }
  /** `comment` is absent when there was nothing to post, or GitHub refused it for good. */
  | { type: "delivered"; key: string; comment?: { id: number; nodeId: string; on: number; at: string } }
  | { type: "requested"; request?: StartRequest; problem?: Problem }
  | { type: "began"; placement: Placement }
  /** A one-off run has ended, and the pull request has no run again. */
  | { type: "left" }
  | { type: "asked"; ask: Ask }
  /** `unfinished`: the job was stopped, and leaves the question to the next one. */
  | { type: "ask-ended"; key: string; usage: Usage; unfinished?: boolean }
  | { type: "retried"; rules: string }
  | { type: "based" }
  /** A force-push has taken these files from work that a step set aside. Without `paths`, nothing of it is left. */
  | { type: "purged"; worktree: string; paths?: string[] }
  /** The base is another branch, has another name, or was force-pushed. `former` is the old one's tip, if it has one. */
  | { type: "retargeted"; base: string; former?: string }
  /** The base's commit that a visit's result was judged against. */
  | { type: "judged"; path: Path; commit: string; fork: string }
  /** Whether a visit's verdict on `commit` holds for the diff of `head`, against the base as it was then. */
  | { type: "compared"; path: Path; commit: string; head: string; holds: boolean }
  | { type: "pull-opened"; pull: Pull }
  | { type: "pull-closed"; closed: boolean }
  | { type: "pushed"; head?: string }
  /** Work that is saved under a hidden ref, because the branch would not take it. `base` is what it builds on. */
  | { type: "parked"; head: string; base: string }
  /** The run's other hidden refs, by their names under the prefix. */
  | { type: "stored"; refs: Record<string, string> }
  | { type: "announced"; announcement: Announcement }
  | { type: "voted"; vote: Vote }
  /** A person's command or review ended the wait at a gate or at questions. */
  | { type: "responded"; response: GateResponse }
  | { type: "withdrawn"; review: number }
  /** A request for changes is deferred, until it is `taken`. */
  | { type: "kept"; kept: DeferredRevision }
  | { type: "taken"; key: string }
  /** What the latest agent did not get of the discussion: the last few of `count` items. */
  | { type: "unheard"; items: Unheard[]; count: number }
  | { type: "override-lapsed" }
  | { type: "overridden"; by: string; reason: string; commit?: string; fork?: string };
