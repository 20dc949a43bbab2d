import { stripVTControlCharacters } from "node:util";
import type { Review } from "../../engine/events.js";
import { evaluate, referencesOf } from "../../workflow/expressions/evaluate.js";
import type { Expression } from "../../workflow/expressions/syntax.js";
import { renderValue } from "../../workflow/render.js";
import type { Scope, Template } from "../../workflow/scope.js";
import { isMapping, type Mapping, toPlain, type Value } from "../../workflow/value.js";
import { describeFailures } from "../checks/outcome.js";
import { readCommandResult } from "../checks/read-output.js";
import { keepEnd, keepStart } from "../shorten.js";
import type { PromptFiles } from "./prompt-files.js";
import { describeReview } from "./review.js";

const MAX_OUTPUT_CHARACTERS = 8000;
const PASS_CHARACTERS = 250;
const DIGEST = { start: 600, failures: 4000, failure: 1000, end: 1400 };

/** A prompt's template, with each `{{ }}` value written for an agent to read, and bounded. */
export function renderPrompt(template: Template, scope: Scope, files: PromptFiles): string {
  return template.render(scope, (value, expression) => {
    const text = isReview(value) ? describeReview(toPlain(value) as unknown as Review) : renderValue(value);
    // The author has chosen how much to show.
    if (expression.kind === "filter" && expression.name === "tail") return text;
    const { root = "text", name = root } = referencesOf(expression)[0] ?? {};
    const output = ["steps", "last"].includes(root) ? readOutput(root, name, scope) : undefined;
    if (output?.has("needs_fix") && output.get("report") === value) return describeCheck(output, name, files);
    const isPrinted = output?.get("stdout") === value || output?.get("stderr") === value;
    return files.bound(text, name, isPrinted ? { limit: MAX_OUTPUT_CHARACTERS, digest: digestOutput } : {});
  });
}

/** Towpath adds `repeated`, which tells its own kind of result from a workflow's. */
function isReview(value: Value): boolean {
  return isMapping(value) && ["verdict", "criteria", "findings", "repeated"].every((key) => value.has(key));
}

function readOutput(root: string, stepId: string, scope: Scope): Mapping | undefined {
  const keys = [stepId, "output"].map((value): Expression => ({ kind: "literal", value }));
  const output = evaluate({ kind: "select", from: { kind: "root", name: root }, keys }, scope);
  return isMapping(output) ? output : undefined;
}

/** A check's report, which has the failures that matter most first, and where to read what it printed. */
function describeCheck(output: Mapping, stepId: string, files: PromptFiles): string {
  const report = files.bound(String(output.get("report")), `${stepId} report`, {
    limit: MAX_OUTPUT_CHARACTERS,
    digest: (text) => keepStart(text, MAX_OUTPUT_CHARACTERS),
  });
  // After a time-out, a shell step's output holds nothing but that word.
  const names = output.get("exit_code") === -1n ? [] : ["stdout", "stderr"];
  const streams = names.map((name) => stripVTControlCharacters(renderValue(output.get(name) ?? "")).trim());
  const printed = streams.filter(Boolean).join("\n");
  const ends = output.get("exit_code") === 0n ? streams.map((text) => keepEnd(text, PASS_CHARACTERS)) : [];
  const end = ends.filter(Boolean).join("\n");
  return [
    report,
    end && `The output ends:\n${end}`,
    printed !== end && `The whole output is in ${files.save(printed, stepId)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Both ends of a program's output, and between them the tests that failed, if it names any. */
function digestOutput(printed: string): string {
  const { tests } = readCommandResult("", "exit 1", printed);
  const failures = tests.length > 0 && describeFailures(`Failed tests: ${tests.length}`, tests, DIGEST.failure);
  const parts = [
    keepStart(printed, DIGEST.start),
    failures && keepStart(failures, DIGEST.failures),
    keepEnd(printed, DIGEST.end),
  ];
  return parts.filter(Boolean).join("\n[…]\n");
}
