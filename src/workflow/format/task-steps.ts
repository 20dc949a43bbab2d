import { convert, count, type Field, filled, flag, oneOrMore, optional, record, required } from "./fields.js";
import { type StepType, stepReference, stepType, unlessEarlier } from "./step-type.js";
import { anyTemplate, condition, deepTemplate, evaluated, orExpression, template } from "./template-fields.js";

const family = "task";

function earlier(...types: string[]): Field<string> {
  return stepReference((named, from) =>
    types.includes(named.type) ? unlessEarlier(named, from) : `which is not a ${types.join(" or ")} step.`,
  );
}

const inspect = stepType(
  {
    files: optional(oneOrMore(evaluated(filled)), "The files to look at."),
    commands: optional(oneOrMore(filled), "Agent commands that must be installed, such as speckit.plan."),
  },
  ({ files = [], commands = [] }) => ({ family, type: "inspect", files, commands }),
);

const ask = stepType(
  { questions: required(deepTemplate, "A list of questions, each with text, and perhaps options and recommended.") },
  ({ questions }) => ({ family, type: "ask", questions }),
);

const announce = stepType({ message: required(template, "What people are told.") }, ({ message }) => ({
  family,
  type: "announce",
  message,
}));

const decision = record(
  {
    items: required(anyTemplate, "The items that the person was shown: the output of an earlier checklists step."),
    choice: required(template, "tick or waive. Any other choice only has the files read again."),
    text: required(template, "The items that the person named."),
  },
  "refused",
);

const checklists = stepType(
  { decision: optional(decision, "What a person said about the items at a gate.") },
  (values) => ({ family, type: "checklists", decision: values.decision }),
);

const nextTasks = stepType(
  {
    parallel: optional(condition, "Give each of a run of [P] tasks to an agent of its own."),
    per_agent: optional(orExpression(convert(count, BigInt)), "The most tasks for one agent. The default is a phase."),
    snapshot: optional(flag, "Keep the task list's text, for a convergence step."),
  },
  ({ parallel, per_agent: perAgent, snapshot = false }) => ({
    family,
    type: "next-tasks",
    parallel,
    perAgent,
    snapshot,
  }),
);

const tickTasks = stepType(
  {
    assignments: required(anyTemplate, "The assignments of a next-tasks step."),
    results: required(deepTemplate, "The output of the agent step for each assignment, in the same order."),
  },
  ({ assignments, results }) => ({ family, type: "tick-tasks", assignments, results }),
);

const convergence = stepType(
  {
    before: required(earlier("next-tasks"), "The next-tasks step that took a snapshot before the call."),
    call: required(earlier("command", "prompt"), "The agent step that compared the code with the spec."),
    tests: optional(earlier("shell"), "The step that ran the project's tests."),
  },
  ({ before, call, tests }) => ({ family, type: "convergence", before, call, tests }),
);

export const TASK_STEP_TYPES: Record<string, StepType> = {
  inspect,
  ask,
  announce,
  checklists,
  "next-tasks": nextTasks,
  "tick-tasks": tickTasks,
  convergence,
};
