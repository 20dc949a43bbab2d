import * as v from "valibot";
import { usage } from "../../engine/event-schema.js";
import {
  approverRules,
  number,
  object,
  optionalFlag,
  optionalNumber,
  optionalText,
  problem,
  type Schema,
  text,
  texts,
  variants,
} from "../../engine/schema.js";
import type * as Stored from "./events.js";

const flag = v.boolean();
const pull = object<Stored.Pull>({ number, nodeId: text });

const effect = variants<Stored.Effect, "kind">("kind", {
  comment: { on: optionalNumber, body: text },
  "thread-replies": { on: number, replies: v.array(object<Stored.ThreadReply>({ thread: number, body: text })) },
  note: { body: text, folded: optionalFlag },
  reaction: { comment: number, content: v.picklist(["+1", "-1", "confused", "eyes", "rocket"]), inline: optionalFlag },
  label: { name: text },
  reviewers: { names: texts },
  dismiss: { review: number, by: text },
  outdate: { key: text },
  describe: { title: text, body: text },
  merge: { commit: text, auto: flag },
  "auto-merge-off": {},
  retire: { pull, close: flag },
  ready: {},
});

const topic = variants<Stored.Topic, "kind">("kind", {
  announcement: {},
  stop: {},
  completion: { runId: text, length: number, news: optionalText },
  report: { runId: text, step: text },
  answers: { runId: text, length: number },
  ci: { runId: text },
  merge: { runId: text, commit: text },
  held: { input: text },
  failure: { effect: optionalText },
  reply: { input: text },
  denial: { input: text, day: text, by: text },
});

const request = object<Stored.StartRequest>({
  workflow: optionalText,
  inputs: v.record(text, text),
  text: optionalText,
  by: text,
  at: text,
  on: number,
  label: optionalText,
  task: optionalText,
  oneOff: optionalFlag,
});

const placement = object<Stored.Placement>({
  runId: text,
  by: text,
  title: text,
  label: optionalText,
  branch: text,
  base: text,
  chosenBase: optionalFlag,
  ownBranch: flag,
  foundDraft: optionalFlag,
  replacesOther: optionalFlag,
  oneOff: optionalFlag,
  formerPull: v.optional(number),
  withoutWorkflows: optionalFlag,
  rules: text,
  pull: v.optional(pull),
});

const announcement = object<Stored.Announcement>({
  key: text,
  path: text,
  asking: number,
  commit: optionalText,
  fork: optionalText,
  replaces: optionalText,
  rules: v.optional(approverRules),
});

const vote = object<Stored.Vote>({
  path: text,
  asking: number,
  commit: optionalText,
  by: text,
  choice: text,
  review: optionalNumber,
});

const revision = object<Stored.DeferredRevision>({
  key: text,
  by: text,
  on: number,
  text,
  fresh: optionalFlag,
  after: number,
  gate: optionalText,
  files: v.optional(texts),
});

const unheard = object<Stored.Unheard>({
  reason: v.picklist([
    "outsider",
    "unchecked",
    "late",
    "too-complex",
    "outsiders-issue",
    "too-many-issues",
    "refused",
    "unreachable",
    "too-large",
    "not-readable",
    "too-many",
  ]),
  name: text,
  url: text,
});

const wait = variants<Stored.Wait, "reason">("reason", {
  runs: { limit: number },
  "daily-cost": { limit: number, until: text },
  "rate-limit": { until: text },
});

export const THREAD_EVENT: Schema<Stored.ThreadEvent> = variants<Stored.ThreadEvent, "type">("type", {
  opened: { format: number, kind: v.picklist(["issue", "pull"]), since: text },
  leased: { job: object<Stored.JobId>({ runId: number, attempt: number }), place: optionalText },
  released: { unfinished: optionalFlag },
  waits: { who: v.picklist(["run", "asks"]), wait: v.optional(wait) },
  handled: { key: text },
  owed: {
    key: text,
    effect,
    topic: v.optional(topic),
    quotes: optionalText,
    isNote: optionalFlag,
    carries: v.optional(v.array(text)),
  },
  undelivered: { key: text, runId: number },
  delivered: { key: text, comment: v.optional(object({ id: number, nodeId: text, on: number, at: text })) },
  requested: { request: v.optional(request), problem: v.optional(problem) },
  began: { placement },
  left: {},
  asked: { ask: object<Stored.Ask>({ key: text, by: text, on: number, at: text, text, thread: optionalNumber }) },
  "ask-ended": { key: text, usage, unfinished: optionalFlag },
  retried: { rules: text },
  based: {},
  purged: { worktree: text, paths: v.optional(v.array(text)) },
  retargeted: { base: text, former: optionalText },
  judged: { path: text, commit: text, fork: text },
  compared: { path: text, commit: text, head: text, holds: flag },
  "pull-opened": { pull },
  "pull-closed": { closed: flag },
  pushed: { head: optionalText },
  parked: { head: text, base: text },
  stored: { refs: v.record(text, text) },
  announced: { announcement },
  voted: { vote },
  responded: { response: object({ asking: number, by: text, at: text }) },
  withdrawn: { review: number },
  kept: { kept: revision },
  taken: { key: text },
  overridden: { by: text, reason: text, commit: optionalText, fork: optionalText },
  unheard: { items: v.array(unheard), count: number },
  "override-lapsed": {},
});
