import type { CheckFindings } from "../../engine/events.js";
import type { Finding, VisitContext } from "../../engine/performer.js";
import type { Problem } from "../../problem.js";
import { shortenMiddle } from "../shorten.js";
import { digest, type Failure, findOwnName } from "./compare.js";
import type { Findings } from "./examine.js";

/** Of each stream. The journal is pushed, and has one for every round. */
const MAX_KEPT_OUTPUT = 500_000;
const MAX_NAMES = 50;
const MAX_NAMES_IN_SENTENCE = 5;
const MAX_SHOWN_OUTPUTS = 10;
const MAX_OUTPUT = 2000;
/** A shorter name, such as "adds", could stand in a request by chance. */
const MIN_DISTINCT_NAME = 8;
/** So could one or two plain words, such as "should work", unless they are quoted or follow the name of their group. */
const PLAIN_WORDS = /^\p{Lu}?\p{Ll}+(?: \p{Ll}+)?$/u;
const SETS_OFF = /(?:["'`“‘«„「]|[>›✗✕✖×●] |::)$/;

/** What workflows read of a check beside its exit code. */
export function addCheckOutput(result: Finding, needsFix: boolean, report: string): Finding {
  const output = new Map(result.output);
  for (const [name, value] of output) if (typeof value === "string") output.set(name, limitKeptOutput(value));
  return { ...result, output: output.set("needs_fix", needsFix).set("report", report) };
}

/** What the journal keeps of a check's output. Its failures were read from all of it. */
export function limitKeptOutput(printed: string): string {
  return shortenMiddle(printed, MAX_KEPT_OUTPUT, (lines) => `Towpath did not keep lines ${lines}`);
}

/** The result of a check whose failures have been sorted. `last` is that of its last try. */
export function applyFindings(last: Finding, found: Findings, context: VisitContext, base?: string): Finding {
  const { added, old, flaky, cutShort } = found;
  const asked = old.filter(createRequestMatcher(context));
  const unasked = old.filter((failure) => !asked.includes(failure));
  const toFix = [...added, ...asked];
  const findings: CheckFindings = {
    base,
    old: old.slice(0, MAX_NAMES).map(describeName),
    oldCount: old.length,
    flaky: flaky.slice(0, MAX_NAMES).map(describeName),
    cutShort,
    inherited:
      added.length === 0 && old.length > 0 ? digest(String([old.map(describeName).sort(), cutShort])) : undefined,
  };
  const notes = [
    ...(last.notes ?? []),
    ...(old.length > 0 && added.length > 0 ? [`Failing on the base too: ${listNames(old)}.`] : []),
    ...(flaky.length > 0 ? [`Flaky, passed on a second try: ${listNames(flaky)}.`] : []),
  ];
  const report = [
    added.length > 0 && describeFailures("These failures are this work's to fix:", added),
    asked.length > 0 && describeFailures("These fail on the base too, and the request names them:", asked),
    unasked.length > 0 &&
      describeFailures(
        "These fail on the base too. They are not this work's, unless it is meant to fix them:",
        unasked,
        300,
      ),
    cutShort.length > 0 && describeCutShort(cutShort),
    flaky.length > 0 &&
      describeFailures(
        "These are flaky: they passed on a second try. They need no fix, unless this work is the cause:",
        flaky,
        300,
      ),
  ];
  const isPassed = added.length + old.length === 0;
  const text = [isPassed && "The checks passed.", ...report].filter(Boolean).join("\n\n");
  const problem = isPassed ? undefined : describeProblem(found, last.problem as Problem);
  const result: Finding = { ...last, status: isPassed ? "completed" : "failed", problem, notes, findings };
  return addCheckOutput(result, toFix.length > 0, text);
}

function describeProblem({ added, old, cutShort }: Findings, problem: Problem): Problem {
  if (added.length > 0) {
    const message = `${problem.message} Failed: ${listNames(added)}.`;
    return { ...problem, message, detail: describeFailures("", added).trimStart() };
  }
  return {
    code: "checks.failed-before",
    message: [`The base fails too: ${listNames(old)}.`, describeCutShort(cutShort)].filter(Boolean).join(" "),
    next: "Fix that on the base or here, or accept it at the gate that follows.",
    detail: describeFailures("", old).trimStart(),
  };
}

function describeCutShort(commands: readonly string[]): string {
  if (commands.length === 0) return "";
  return `${commands.map((one) => `\`${one}\``).join(" and ")} may have stopped there, so some checks may not have run.`;
}

/** A test that the request names is likely to be the very thing that it asks to have fixed. */
function createRequestMatcher({ run }: VisitContext): (failure: Failure) => boolean {
  const request = [...run.state.inputs.values()].filter((value) => typeof value === "string").join("\n");
  const text = request.toLowerCase().replace(/\s+/g, " ");
  return (failure) => {
    const own = findOwnName(failure).toLowerCase();
    if (own.length < MIN_DISTINCT_NAME) return false;
    const group = failure.name.toLowerCase().split(" > ").at(-2);
    const isName = (at: number): boolean => {
      if (/\w/.test((text[at - 1] ?? "") + (text[at + own.length] ?? ""))) return false;
      if (!PLAIN_WORDS.test(findOwnName(failure))) return true;
      return SETS_OFF.test(text.slice(Math.max(0, at - 2), at)) || (!!group && text.endsWith(`${group} `, at));
    };
    for (let at = text.indexOf(own); at >= 0; at = text.indexOf(own, at + 1)) if (isName(at)) return true;
    return false;
  };
}

function describeName({ name, differs }: Failure): string {
  return differs ? `${name} (with another message)` : name;
}

function listNames(failures: readonly Failure[]): string {
  const more = failures.length - MAX_NAMES_IN_SENTENCE;
  const names = failures.slice(0, MAX_NAMES_IN_SENTENCE).map((failure) => `\`${describeName(failure)}\``);
  return `${names.join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}

export function describeFailures(lead: string, failures: readonly Failure[], limit = MAX_OUTPUT): string {
  const shown = failures.slice(0, MAX_NAMES).map((failure, index) => {
    // A command's few lines are all that there is to go by.
    const output = index < MAX_SHOWN_OUTPUTS ? shorten(failure.output, failure.isCommand ? 3 * limit : limit) : "";
    return `✗ ${describeName(failure)}\n${output}`.trimEnd();
  });
  const more = failures.length > MAX_NAMES ? [`And ${failures.length - MAX_NAMES} more.`] : [];
  return [lead, ...shown, ...more].join("\n\n");
}

/** Some runners begin with the error, and others end with it. */
function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit / 2)}\n…\n${text.slice(-limit / 2)}`;
}
