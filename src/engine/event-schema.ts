import * as z from "zod/mini";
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

const covers = z.optional(z.union([z.literal("diff"), texts]));

const review = object<Stored.Review>({
  verdict: z.enum(["approved", "rejected"]),
  summary: text,
  criteria: z.array(object({ id: text, text, met: z.boolean(), evidence: text })),
  findings: z.array(
    object<Stored.Review["findings"][number]>({
      severity: z.enum(["blocker", "major", "minor"]),
      title: text,
      detail: text,
      file: optionalText,
      line: optionalNumber,
    }),
  ),
});

const report = variants<Stored.Report, "kind">("kind", {
  text: { text },
  review: { review },
  "pull-request": { title: text, body: text },
  living: { title: text, text },
});

const result = object<Stored.StepResult>({
  status: z.enum(["completed", "skipped", "failed", "aborted"]),
  output: json,
  problem: z.optional(problem),
  tolerated: optionalFlag,
  verdict: optionalText,
  commit: optionalText,
  covers,
  unmet: optionalFlag,
  unchecked: optionalFlag,
  report: z.optional(report),
  untrusted: optionalFlag,
  notes: optionalTexts,
  startedFresh: optionalFlag,
  faults: z.optional(z.array(object({ title: text, text }))),
});

const work = object<Stored.Work>({
  changed: texts,
  commit: optionalText,
  withheld: z.optional(
    z.array(z.object({ path: text, reason: z.enum(["protected", "too-large", "secret"]), text: optionalText })),
  ),
  session: optionalText,
  summary: optionalText,
});

const request = variants<Stored.Request, "kind">("kind", {
  gate: {
    workflow: text,
    message: text,
    options: texts,
    onReject: z.enum(["abort", "skip", "retry", "revise"]),
    verdictInput: optionalText,
    showFile: optionalText,
    hints: z.optional(z.record(text, text)),
    covers,
    approvers: approverRules,
    rework: optionalText,
    ciFixes: optionalNumber,
  },
  questions: { questions: z.array(object<Stored.Question>({ text, options: texts, recommended: optionalNumber })) },
});

const decision = object<Stored.Decision>({
  choice: text,
  by: texts,
  via: z.enum(["person", "override", "input", "default"]),
  text: optionalText,
  commit: optionalText,
});

const usage = object<Stored.Usage>({
  calls: number,
  seconds: number,
  inputTokens: number,
  outputTokens: number,
  cost: number,
  unpriced: number,
});

const feedback = z.optional(object<Stored.Feedback>({ by: texts, text, fresh: optionalFlag }));
const workflow = object<WorkflowSource>({ id: text, name: text, dir: text, document: json });
const bundle = object<BundleSource>({ root: workflow, callees: z.array(workflow), customSteps: z.record(text, text) });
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
  { type: z.literal("stopped") },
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
  },
  resumed: { inputs: z.optional(json), config: z.optional(json) },
  entered: {
    path: text,
    stepId: text,
    stepType: text,
    label: text,
    name: optionalText,
    lane: z.optional(object<Stored.LaneChoice>({ id: text, blocked: optionalText })),
  },
  finished: { path: text, result },
  asked: { path: text, request },
  decided: { path: text, decision, spends: optionalText },
  answered: { path: text, answers: z.record(text, text), by: text },
  spent: { path: text, usage },
  worked: { path: text, work },
  budgeted: {
    budget: object<Partial<Stored.Budget>>({ cost: optionalNumber, calls: optionalNumber, minutes: optionalNumber }),
  },
  rewound: { path: text, feedback },
  reopened: { path: text, changed: texts, feedback },
  acted: {
    command: text,
    by: text,
    skip: texts,
    force: texts,
    goal: z.optional(object({ stepId: text, text })),
    forget: optionalTexts,
    remark: optionalText,
  },
});

export const RUN_EVENT = z.discriminatedUnion("type", [otherEvents, stopped]) as Schema<Stored.RunEvent>;
