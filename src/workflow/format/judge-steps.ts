import { ValueTemplate } from "../expressions/template.js";
import type { JudgePlainStep } from "../judge-model.js";
import type { Template } from "../scope.js";
import { blankable, optional, required } from "./fields.js";
import { type StepType, stepReference, stepType, unlessEarlier } from "./step-type.js";
import { anyTemplate, condition, deepTemplate, template } from "./template-fields.js";

const family = "judge";

const SPEC_KEYS = {
  feature: blankable(template, "The spec's name or folder. With several specs and none named, the step asks."),
  bug: blankable(anyTemplate, "The request is a bug: unless a feature is named, only a bugfix spec will do."),
  task: blankable(template, "Only this task, with its sub-tasks."),
  parallel: blankable(anyTemplate, "How many tasks may be built side by side. The default is 1."),
  check: blankable(anyTemplate, "Judge the ticks that have no evidence, and build nothing."),
  runner: blankable(template, "auto, jest, vitest, node, pytest, go or junit."),
  repeats: blankable(anyTemplate, "How often each criterion's test is run to tell whether it is flaky. At least 2."),
  timeout: blankable(anyTemplate, "Seconds for one run of the test command. The default is 1800."),
  test_paths: blankable(deepTemplate, "More globs of tests and their support files."),
  protect: blankable(deepTemplate, "More globs of files that no agent may change."),
};

const earlierGate = stepReference((named, from) =>
  named.type === "gate" ? unlessEarlier(named, from) : "which is not a gate. Name a gate step.",
);

const plain = (type: JudgePlainStep["type"]): StepType => stepType({}, () => ({ family, type }));

export const JUDGE_STEP_TYPES: Record<string, StepType> = {
  "judge-spec": stepType(SPEC_KEYS, (values) => {
    const given = Object.entries(values).filter(
      (entry): entry is [string, Template] => entry[0] in SPEC_KEYS && entry[1] instanceof ValueTemplate,
    );
    return { family, type: "judge-spec", fields: new Map(given) };
  }),
  "judge-next": plain("judge-next"),
  "judge-red": stepType(
    { tests: required(anyTemplate, "The result of the step that wrote the tests.") },
    ({ tests }) => ({
      family,
      type: "judge-red",
      tests,
    }),
  ),
  "judge-green": stepType(
    {
      task: required(template, "The id of the task that was attempted."),
      last: optional(condition, "Set a failed attempt aside, as no other follows."),
    },
    ({ task, last }) => ({ family, type: "judge-green", task, last }),
  ),
  "judge-tick": plain("judge-tick"),
  "judge-decision": stepType({ gate: required(earlierGate, "The gate whose decision is recorded.") }, ({ gate }) => ({
    family,
    type: "judge-decision",
    gate,
  })),
  "judge-report": plain("judge-report"),
};
