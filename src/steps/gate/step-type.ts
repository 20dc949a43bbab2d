import { MAX_FINDINGS } from "../../workflow/diagnostics.js";
import {
  blankable,
  convert,
  count,
  type Field,
  filled,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  oneOrMore,
  optional,
  record,
  required,
  text,
} from "../../workflow/format/fields.js";
import type { Site } from "../../workflow/format/reading.js";
import { stepReference, unlessEarlier } from "../../workflow/format/step-format.js";
import { anyTemplate } from "../../workflow/format/template-fields.js";
import { HANDLES, type Handle } from "../../workflow/handles.js";
import type { ApproverRules } from "../../workflow/model.js";
import { didYouMean } from "../../workflow/suggest.js";
import { defineStepType } from "../step-type.js";
import { covers } from "../work-keys.js";
import { runGate } from "./run.js";

function handles({ pattern, expects }: Handle): Field<string[]> {
  return oneOrMore(convert(matching(pattern, expects), (handle) => handle.replace("@", "")));
}

const approvers = record(
  {
    role: optional(oneOf("write", "maintain", "admin"), "The least role in the repository."),
    users: optional(handles(HANDLES.user), "People who may decide."),
    teams: optional(handles(HANDLES.team), "Teams whose members may decide."),
    count: optional(count, "How many must approve."),
    starter: optional(flag, "Whether the person who started the run may decide."),
  },
  "refused",
);

const rework = stepReference((named, from) =>
  from.enclosing.includes(named)
    ? "which encloses this gate. Name a step inside it, or before it."
    : unlessEarlier(named, from),
);

export const gateStep = defineStepType({
  name: "gate",
  traits: { cost: "none" },
  keys: {
    message: required(anyTemplate, "What the person is asked."),
    options: optional(listOf(text, "a list of choices", 1), "The choices. The default is approve and reject."),
    hints: optional(mapOf(filled), "By option: what it does, after any <words> that it takes."),
    on_reject: optional(oneOf("abort", "skip", "retry", "revise"), "What a rejection does. The default is abort."),
    verdict_input: optional(filled, "An input whose value decides the gate."),
    show_file: blankable(anyTemplate, "A file to show with the message."),
    covers: optional(covers, "What the approval holds for: diff, or globs."),
    rework: optional(rework, "The earlier step that a request for changes goes back to."),
    ci_fixes: optional(count, "How many times failing CI is sent back to the agent while this gate waits."),
    approvers: optional(approvers, "Who may decide on GitHub."),
    reviewers: optional(handles(HANDLES.reviewer), "Users and teams whose review is requested."),
  },
  build: (values, site) => {
    const { message, options = ["approve", "reject"], on_reject: onReject = "abort", reviewers } = values;
    const needsRejection = onReject === "abort" || onReject === "retry";
    if (needsRejection && options.length > 0 && !options.some((option) => /^(reject|abort)$/i.test(option))) {
      site
        .at("options")
        .lint(`has no "reject" or "abort", so every choice would pass. Add one, or set "on_reject: skip".`);
    }
    const known = new Set(options);
    for (const name of [...(values.hints?.keys() ?? [])].filter((hinted) => !known.has(hinted)).slice(0, MAX_FINDINGS))
      site.at("hints").lint(`names "${name}", which is no option.${didYouMean(name, options)}`);
    if (values.verdict_input) checkVerdictInput(values.verdict_input, onReject, site.at("verdict_input"));
    const rules: ApproverRules = { ...values.approvers, ...(reviewers && { reviewers }) };
    const { verdict_input: verdictInput, show_file: showFile, covers, rework } = values;
    return {
      type: "gate" as const,
      message,
      options,
      hints: values.hints && Object.fromEntries(values.hints),
      onReject,
      verdictInput,
      showFile,
      covers,
      rework,
      approvers: rules,
      ciFixes: values.ci_fixes ?? 0,
    };
  },
  run: runGate,
});

function checkVerdictInput(name: string, onReject: string, site: Site): void {
  const { inputs } = site.reading;
  const input = inputs.get(name);
  if (!input) site.lint(`names "${name}", which is not declared under "inputs".${didYouMean(name, inputs.keys())}`);
  else if (onReject === "retry" && input.enum?.includes("") === false) {
    site.lint(`is blanked by "on_reject: retry", so the enum of "${name}" must also allow "".`);
  }
}
