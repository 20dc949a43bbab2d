import { defineStepType } from "../../steps/step-type.js";
import { ValueTemplate } from "../../workflow/expressions/template.js";
import { blankable, optional, required } from "../../workflow/format/fields.js";
import { stepReference, unlessEarlier } from "../../workflow/format/step-format.js";
import { anyTemplate, condition, deepTemplate, template } from "../../workflow/format/template-fields.js";
import type { Step } from "../../workflow/model.js";
import type { Template } from "../../workflow/scope.js";
import { decodeMapping, toPlain } from "../../workflow/value.js";
import { type CriterionName, readChoiceWords } from "./choice-words.js";
import { evidencePath, specTrailer } from "./git-names.js";

/** Chooses the spec and the settings for the judge's later steps. */
export interface JudgeSpecStep extends Step {
  /** The keys that the author gave, by their names in the file. */
  fields: ReadonlyMap<string, Template>;
}

export interface JudgeRedStep extends Step {
  /** Evaluates to what the tests' author handed in. */
  tests: Template;
}

export interface JudgeGreenStep extends Step {
  task: Template;
  /** Whether a failed attempt is set aside instead of left for another. */
  last?: Template;
}

export interface JudgeDecisionStep extends Step {
  gate: string;
}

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

const load = (): Promise<typeof import("./steps/index.js")> => import("./steps/index.js");

export const judgeSpecStep = defineStepType({
  name: "judge-spec",
  keys: SPEC_KEYS,
  build: (values) => {
    const given = Object.entries(values).filter(
      (entry): entry is [string, Template] => entry[0] in SPEC_KEYS && entry[1] instanceof ValueTemplate,
    );
    return { fields: new Map(given) };
  },
  run: async (...args) => (await load()).runJudgeSpec(...args),
  runRules: (output) => {
    const folder = String(output.get("folder"));
    return {
      // Were a forged evidence file committed even for a moment, the run could end there and leave it to be believed.
      reservedFiles: [evidencePath(folder)],
      commitTrailers: [specTrailer(folder)],
      // The spec's folder need not be the active feature's.
      hideActiveFeature: true,
    };
  },
});

export const judgeNextStep = defineStepType({
  name: "judge-next",
  traits: { hidden: true },
  keys: {},
  build: () => ({}),
  run: async (...args) => (await load()).runJudgeNext(...args),
});

export const judgeRedStep = defineStepType({
  name: "judge-red",
  keys: { tests: required(anyTemplate, "The result of the step that wrote the tests.") },
  build: ({ tests }) => ({ tests }),
  run: async (...args) => (await load()).runJudgeRed(...args),
});

export const judgeGreenStep = defineStepType({
  name: "judge-green",
  keys: {
    task: required(template, "The id of the task that was attempted."),
    last: optional(condition, "Set a failed attempt aside, as no other follows."),
  },
  build: ({ task, last }) => ({ task, last }),
  run: async (...args) => (await load()).runJudgeGreen(...args),
});

export const judgeTickStep = defineStepType({
  name: "judge-tick",
  traits: { hidden: true },
  keys: {},
  build: () => ({}),
  run: async (...args) => (await load()).runJudgeTick(...args),
});

export const judgeDecisionStep = defineStepType({
  name: "judge-decision",
  traits: { hidden: true },
  keys: { gate: required(earlierGate, "The gate whose decision is recorded.") },
  build: ({ gate }) => ({ gate }),
  run: async (...args) => (await load()).runJudgeDecision(...args),
  // The step that leads to a gate gives the criteria that are open there, as `names`.
  checkDecision: (_, { lastResults }, { choice, text = "" }) => {
    const round = [...lastResults.values()].findLast(({ type }) => type === "judge-next" || type === "judge-tick");
    const { names } = toPlain(decodeMapping(round?.result.output ?? {})) as { names?: CriterionName[] };
    const verb = choice.toLowerCase();
    const words = names && (verb === "waive" || verb === "retest") ? readChoiceWords(verb, text, names) : undefined;
    return words && "fault" in words ? words.fault : undefined;
  },
});

export const judgeReportStep = defineStepType({
  name: "judge-report",
  keys: {},
  build: () => ({}),
  run: async (...args) => (await load()).runJudgeReport(...args),
});
