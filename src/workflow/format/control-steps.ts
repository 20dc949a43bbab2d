import type { CallStep, FanOutStep, IfStep, LoopStep, SubWorkflowStep, SwitchStep } from "../model.js";
import { parseNumber } from "../numbers.js";
import type { Value } from "../value.js";
import { anything, blankable, convert, count, filled, mapOf, oneOf, optional, record, required } from "./fields.js";
import { defineStepFormat, type OwnFields, type StepFormat, step, steps } from "./step-format.js";
import { anyTemplate, condition, deepTemplate, evaluated, orExpression, template } from "./template-fields.js";

const traits = { control: true, hidden: true };

export const ifStep = defineStepFormat({
  name: "if",
  traits,
  keys: {
    condition: required(condition, "One {{ }} block, or true or false."),
    // biome-ignore lint/suspicious/noThenProperty: the key's name in the file
    then: required(steps, "The steps to run when the condition holds."),
    else: blankable(steps, "The steps to run otherwise."),
  },
  build: (values): OwnFields<IfStep> => ({
    condition: values.condition,
    whenTrue: values.then,
    whenFalse: values.else ?? [],
  }),
});

export const switchStep = defineStepFormat({
  name: "switch",
  traits,
  keys: {
    expression: required(anyTemplate, "The value that picks a case."),
    cases: required(mapOf(steps), "The steps for each value."),
    default: blankable(steps, "The steps to run when no case matches."),
  },
  build: ({ expression, cases, default: otherwise = [] }): OwnFields<SwitchStep> => ({ expression, cases, otherwise }),
});

const limit = convert(
  record(
    {
      rounds: required(orExpression(convert(count, BigInt)), "How many rounds the loop gets."),
      stuck_if: optional(condition, "The limit counts as reached when this holds after a round."),
      note: optional(template, "What a round found, shown for each round when the loop pauses."),
      when_reached: optional(
        oneOf("pause", "continue"),
        "Pause for a person, who can grant more, or go on. The default is pause.",
      ),
    },
    "refused",
  ),
  ({ rounds, stuck_if: stuckIf, note, when_reached = "pause" }): LoopStep["limit"] => ({
    rounds,
    stuckIf,
    note,
    whenReached: when_reached,
  }),
);

/** With a `limit`, running out of iterations must not end the loop in silence first. */
const WITH_LIMIT = 1000;

function defineLoop(name: LoopStep["type"]): StepFormat {
  return defineStepFormat({
    name,
    traits,
    keys: {
      condition: required(condition, "The loop goes on while this holds."),
      max_iterations: blankable(count, "The most rounds. The default is 10."),
      limit: optional(limit, "A bound that may come from an input, and that a person can extend."),
      steps: optional(steps, "The steps of one round."),
    },
    build: ({ condition, limit, max_iterations = limit ? WITH_LIMIT : 10, steps = [] }): OwnFields<LoopStep> => ({
      condition,
      maxIterations: max_iterations,
      limit,
      steps,
    }),
  });
}

export const whileStep = defineLoop("while");
export const doWhileStep = defineLoop("do-while");

const concurrency = convert(anything, (value: Value, site) => {
  const number = typeof value === "string" ? parseNumber(value) : value;
  const whole = typeof number === "bigint" || (typeof number === "number" && typeof value !== "string");
  if (whole && Number.isFinite(Number(number))) return Math.max(1, Math.trunc(Number(number)));
  site.warn("is not a plain whole number, so the items run one at a time.");
  return 1;
});

export const fanOutStep = defineStepFormat({
  name: "fan-out",
  traits,
  keys: {
    items: required(anyTemplate, "An expression that gives a list, or a list that is taken as it stands."),
    step: required(step, "The step to run for each item."),
    max_concurrency: blankable(concurrency, "How many items run at once. The default is 1."),
    at_once: optional(
      orExpression(convert(count, BigInt)),
      "A tighter cap than max_concurrency, which may come from an input.",
    ),
    isolate: optional(oneOf("worktree"), "Give each item a git worktree of its own."),
  },
  build: ({ items, step, max_concurrency = 1, at_once: atOnce, isolate }): OwnFields<FanOutStep> => ({
    items,
    step,
    maxConcurrency: max_concurrency,
    atOnce,
    isolate: isolate !== undefined,
  }),
});

export const subWorkflowStep = defineStepFormat({
  name: "sub-workflow",
  traits,
  keys: { steps: required(steps, "The steps to run, in order.") },
  build: ({ steps }): OwnFields<SubWorkflowStep> => ({ steps }),
});

export const callStep = defineStepFormat({
  name: "workflow",
  traits,
  keys: {
    workflow: required(evaluated(filled), "The id of the workflow to run."),
    input: blankable(mapOf(deepTemplate), "Its inputs."),
  },
  build: ({ workflow, input = new Map() }): OwnFields<CallStep> => ({ workflow, input }),
});
