import * as v from "valibot";
import type { BundleSource, WorkflowSource } from "../workflow/model.js";
import type * as Stored from "./events.js";
import {
  approverRules,
  json,
  number,
  object,
  optionalFlag,
  optionalNumber,
  optionalText,
  optionalTexts,
  problem,
  type Schema,
  text,
  texts,
  variants,
} from "./schema.js";

const covers = v.optional(v.union([v.literal("diff"), texts]));

const earlierFinding = object<Stored.EarlierFinding>({
  title: text,
  outcome: v.picklist(["fixed", "open", "withdrawn", "unmentioned"]),
  note: optionalText,
});

const review = object<Stored.Review>({
  verdict: v.picklist(["approved", "rejected"]),
  summary: text,
  criteria: v.array(object({ id: text, text, met: v.boolean(), evidence: text })),
  findings: v.array(
    object<Stored.ReviewFinding>({
      severity: v.picklist(["blocker", "major", "minor"]),
      title: text,
      detail: text,
      file: optionalText,
      line: optionalNumber,
    }),
  ),
  earlier: v.optional(object({ commit: optionalText, findings: v.array(earlierFinding) })),
});

const report = variants<Stored.Report, "kind">("kind", {
  text: { text, brief: optionalFlag },
  review: { review },
  "pull-request": { title: text, body: text },
  living: { title: text, text },
});

const findings = object<Stored.CheckFindings>({
  base: optionalText,
  old: texts,
  oldCount: number,
  flaky: texts,
  cutShort: texts,
  inherited: optionalText,
});

const baseFailure = object<Stored.BaseFailure>({
  command: text,
  ending: text,
  tests: v.array(object({ name: text, message: text })),
  lines: texts,
});

const threadAnswer = object<Stored.ThreadAnswer>({
  thread: number,
  path: text,
  comments: texts,
  isFinal: v.boolean(),
  text: optionalText,
  changed: optionalFlag,
});

const account = object<Stored.Account>({
  text: optionalText,
  requestedBy: optionalTexts,
  unchanged: optionalFlag,
  replies: v.optional(v.array(threadAnswer)),
});

const result = object<Stored.StepResult>({
  status: v.picklist(["completed", "skipped", "failed", "aborted"]),
  output: json,
  problem: v.optional(problem),
  tolerated: optionalFlag,
  verdict: optionalText,
  commit: optionalText,
  covers,
  produced: optionalTexts,
  leftBehind: v.optional(object<Stored.LeftBehind>({ commit: text, changed: texts, own: texts })),
  unmet: optionalFlag,
  unchecked: optionalFlag,
  report: v.optional(report),
  account: v.optional(account),
  untrusted: optionalFlag,
  isolated: optionalFlag,
  notes: optionalTexts,
  startedFresh: optionalFlag,
  faults: v.optional(v.array(object({ title: text, text }))),
  findings: v.optional(findings),
  byCi: optionalFlag,
  inputs: optionalText,
  reused: optionalFlag,
});

const withheld = object<Stored.Withheld>({
  path: text,
  reason: v.picklist([
    "protected",
    "too-large",
    "secret",
    "filter",
    "refused",
    "lfs",
    "submodule",
    "side-commit",
    "dropped-commit",
    "damaged-git",
    "outside",
    "newly-ignored",
    "ignored",
    "set-up",
    "package",
    "special",
    "nested-repository",
  ]),
  text: optionalText,
  count: v.optional(v.number()),
  commit: optionalText,
});

const work = object<Stored.Work>({
  changed: texts,
  commit: optionalText,
  withheld: v.optional(v.array(withheld)),
  session: optionalText,
  summary: optionalText,
  said: optionalText,
  heard: optionalTexts,
  seen: optionalTexts,
});

const request = variants<Stored.Request, "kind">("kind", {
  gate: {
    workflow: text,
    message: text,
    options: texts,
    onReject: v.picklist(["abort", "skip", "retry", "revise"]),
    verdictInput: optionalText,
    showFile: optionalText,
    hints: v.optional(v.record(text, text)),
    covers,
    approvers: approverRules,
    rework: optionalText,
    ciFixes: optionalNumber,
    item: v.optional(v.object({ commit: optionalText, folder: optionalText })),
    shown: v.optional(v.object({ commit: text, changed: optionalTexts })),
  },
  questions: { questions: v.array(object<Stored.Question>({ text, options: texts, recommended: optionalNumber })) },
});

const decision = object<Stored.Decision>({
  choice: text,
  by: texts,
  via: v.picklist(["person", "override", "input", "default"]),
  text: optionalText,
  commit: optionalText,
  keptBy: optionalText,
});

export const usage = object<Stored.Usage>({
  calls: number,
  seconds: number,
  inputTokens: number,
  outputTokens: number,
  cost: number,
  unpriced: number,
});

const feedback = v.optional(
  object<Stored.Feedback>({
    by: texts,
    text,
    fresh: optionalFlag,
    source: optionalText,
    skip: v.optional(texts),
    log: optionalText,
  }),
);
const workflow = object<WorkflowSource>({ id: text, name: text, dir: text, document: json });
const bundle = object<BundleSource>({ root: workflow, callees: v.array(workflow), customSteps: v.record(text, text) });
const halt = { path: optionalText, problem };

const stopped = variants<Stored.Stop, "status">(
  "status",
  {
    completed: {},
    waiting: { path: text },
    paused: halt,
    failed: halt,
    aborted: halt,
    cancelled: halt,
  },
  { type: v.literal("stopped") },
);

const otherEvents = variants<Exclude<Stored.RunEvent, { type: "stopped" }>, "type">("type", {
  started: {
    format: number,
    runId: text,
    workflow: bundle,
    inputs: json,
    typed: texts,
    untrusted: texts,
    roots: json,
    config: json,
    answers: v.optional(v.array(object<Stored.GivenAnswer>({ key: text, question: text, answer: text, by: text }))),
    earlier: v.optional(
      object<Stored.EarlierWork>({
        documents: texts,
        steps: v.array(object({ workKey: text, key: text, changed: texts })),
        commits: v.array(object({ key: text, commit: text })),
      }),
    ),
  },
  resumed: { inputs: v.optional(json), config: v.optional(json) },
  entered: {
    path: text,
    stepId: text,
    stepType: text,
    label: text,
    name: optionalText,
    lane: v.optional(object<Stored.LaneChoice>({ id: text, blocked: optionalText })),
  },
  finished: { path: text, result },
  asked: { path: text, request },
  decided: { path: text, decision, spends: optionalText },
  answered: { path: text, answers: v.record(text, text), by: text },
  spent: { path: text, usage, ongoing: optionalFlag, earlierCost: optionalNumber },
  worked: { path: text, work },
  configured: { config: json },
  budgeted: {
    budget: object<Partial<Stored.Budget>>({ cost: optionalNumber, calls: optionalNumber, minutes: optionalNumber }),
  },
  rewound: { path: text, feedback, recheck: optionalFlag },
  reopened: { path: text, changed: texts, feedback },
  outdated: { path: text, since: text, changed: texts },
  upheld: { path: text },
  "base-checked": { commit: text, key: text, failures: v.array(baseFailure) },
  "sent-to-ci": { commit: text },
  acted: {
    command: text,
    by: text,
    skip: texts,
    force: texts,
    goal: v.optional(object({ stepId: text, text })),
    forget: optionalTexts,
    remark: optionalText,
  },
});

export const RUN_EVENT = v.variant("type", [otherEvents, stopped] as never) as Schema<Stored.RunEvent>;
