import { defineStepType } from "../../steps/step-type.js";
import {
  convert,
  count,
  type Field,
  filled,
  flag,
  oneOrMore,
  optional,
  record,
  required,
} from "../../workflow/format/fields.js";
import { stepReference, unlessEarlier } from "../../workflow/format/step-format.js";
import {
  anyTemplate,
  condition,
  deepTemplate,
  evaluated,
  orExpression,
  template,
} from "../../workflow/format/template-fields.js";
import type { Step } from "../../workflow/model.js";
import type { Template } from "../../workflow/scope.js";
import { decodeMapping, toPlain } from "../../workflow/value.js";
import { type ChecklistItem, readChoice } from "./checklist-items.js";

export interface InspectStep extends Step {
  files: readonly Template[];
  /** Agent commands without which the step fails. */
  commands: readonly string[];
}

export interface ChecklistsStep extends Step {
  /** What a person said about the items of an earlier `checklists` step. */
  decision?: { items: Template; choice: Template; text: Template };
}

export interface NextTasksStep extends Step {
  parallel?: Template;
  perAgent?: Template;
  snapshot: boolean;
}

export interface TickTasksStep extends Step {
  assignments: Template;
  results: Template;
}

export interface ConvergenceStep extends Step {
  /** The ids of the steps that took the snapshot, called the agent and ran the tests. */
  before: string;
  call: string;
  tests?: string;
}

const traits = { cost: "low", hidden: true } as const;

const load = (): Promise<typeof import("./index.js")> => import("./index.js");

function earlier(...types: string[]): Field<string> {
  return stepReference((named, from) =>
    types.includes(named.type) ? unlessEarlier(named, from) : `which is not a ${types.join(" or ")} step.`,
  );
}

export const inspectStep = defineStepType({
  name: "inspect",
  traits,
  keys: {
    files: optional(oneOrMore(evaluated(filled)), "The files to look at."),
    commands: optional(oneOrMore(filled), "Agent commands that must be installed, such as speckit.plan."),
  },
  build: ({ files = [], commands = [] }) => ({ files, commands }),
  run: async (...args) => (await load()).runInspect(...args),
});

const decision = record(
  {
    items: required(anyTemplate, "The items that the person was shown: the output of an earlier checklists step."),
    choice: required(template, "tick or waive. Any other choice only has the files read again."),
    text: required(template, "The items that the person named."),
  },
  "refused",
);

export const checklistsStep = defineStepType({
  name: "checklists",
  traits,
  keys: { decision: optional(decision, "What a person said about the items at a gate.") },
  build: (values) => ({ decision: values.decision }),
  run: async (...args) => (await load()).runChecklists(...args),
  checkDecision: (step, { lastResults }, { choice, text = "" }) => {
    const last = [...lastResults.values()].findLast(({ type }) => type === "checklists");
    if (!step.decision || !last) return undefined;
    const { items = [] } = toPlain(decodeMapping(last.result.output)) as { items?: ChecklistItem[] };
    const read = readChoice(choice, text, items);
    return "fault" in read ? read.fault : undefined;
  },
  identifyItems: (output) => {
    const { items = [] } = toPlain(output) as { items?: ChecklistItem[] };
    return JSON.stringify(items.map(({ file, id, text }) => [file, id, text]));
  },
});

export const nextTasksStep = defineStepType({
  name: "next-tasks",
  traits,
  keys: {
    parallel: optional(condition, "Give each of a run of [P] tasks to an agent of its own."),
    per_agent: optional(orExpression(convert(count, BigInt)), "The most tasks for one agent. The default is a phase."),
    snapshot: optional(flag, "Keep the task list's text, for a convergence step."),
  },
  build: ({ parallel, per_agent: perAgent, snapshot = false }) => ({
    parallel,
    perAgent,
    snapshot,
  }),
  run: async (...args) => (await load()).runNextTasks(...args),
});

export const tickTasksStep = defineStepType({
  name: "tick-tasks",
  traits,
  keys: {
    assignments: required(anyTemplate, "The assignments of a next-tasks step."),
    results: required(deepTemplate, "The output of the agent step for each assignment, in the same order."),
  },
  build: ({ assignments, results }) => ({ assignments, results }),
  run: async (...args) => (await load()).runTickTasks(...args),
});

export const convergenceStep = defineStepType({
  name: "convergence",
  traits,
  keys: {
    before: required(earlier("next-tasks"), "The next-tasks step that took a snapshot before the call."),
    call: required(earlier("command", "prompt"), "The agent step that compared the code with the spec."),
    tests: optional(earlier("shell"), "The step that ran the project's tests."),
  },
  build: ({ before, call, tests }) => ({ before, call, tests }),
  run: async (...args) => (await load()).runConvergence(...args),
});
