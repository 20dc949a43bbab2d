import { createHash } from "node:crypto";
import type { BaseFailure } from "../../engine/events.js";
import type { CommandResult } from "./read-output.js";
import type { FailedTest } from "./runners.js";

/** A failed test, or a command that failed in some other way. */
export interface Failure extends FailedTest {
  /** On the base the same test fails with another message. */
  differs?: boolean;
  isCommand?: boolean;
}

export interface Comparison {
  added: Failure[];
  old: Failure[];
  /** The commands that may have stopped at an old failure. */
  cutShort: string[];
}

/** Past this, a line or test counts as new. */
const MAX_REMEMBERED = 5000;
const TAIL_LINES = 60;

/** How compilers, linters and runners report what is no test's failure. A program's own log lines seldom match. */
const OTHER_ERROR = new RegExp(
  [
    "^\\S+\\.\\w+:\\d+:\\d+:? ",
    "^\\S+\\.\\w+:\\d+: error",
    "^\\s+\\d+:\\d+\\s+error ",
    "\\berror TS\\d+",
    "^error(?:\\[E\\d+\\]|: could not compile)",
    "^\\[ERROR\\] (?:COMPILATION ERROR|Failed to execute goal)",
    "^Execution failed for task",
    "^(?:panic|fatal error): ",
    "^⎯+ Unhandled ",
    "^An error occurred (?:while loading|in a)",
    "^npm (?:error|ERR!) +(?:in )?workspace",
    // pnpm lists each package that failed.
    "^\\sERROR\\s+\\S*@\\S* \\S+: ",
    "^(?:Jest|ERROR): .*[Cc]overage.*threshold",
    "^FAIL Required test coverage",
    "Segmentation fault|FATAL ERROR: |\\(signal: \\d+",
  ].join("|"),
);

/** Takes out what differs between two runs of the same failure: times, positions, addresses and counts of files. */
function normalise(line: string): string {
  return line
    .replace(/\d{4}-\d\d-\d\d[T ]?|\b\d\d[:_]\d\d[:_]\d\d(?:[._]\d+)?Z?/g, "")
    .replace(/\b[\d.]+ ?(?:[mµn]?s|secs?|seconds|min)\b|duration_ms:? [\d.]+/g, "")
    .replace(/:\d+(?::\d+)?\b|\(\d+(?:,\d+)?\)|\bline \d+|^[\s>]*\d+(?::\d+| *[|│])/g, "")
    .replace(/\b0x[\da-f]+|\b[\da-f]{12,}\b|\/tmp\/\S+|\b\d+ (?:source )?(?:files?|modules?|packages?)\b/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 10);
}

/** A test's name as its source has it, without file, groups or parameters. Empty for a command. */
export function findOwnName({ name, isCommand }: Failure): string {
  if (isCommand) return "";
  const own = (name.split(/ > |::/).at(-1) ?? "").replace(/ ?[([].*/, "");
  // Go puts a subtest's name after its function's, and Surefire puts the class before the method.
  return /^(Test\w*)\//.exec(own)?.[1] ?? /^[\w.$]+\.[A-Z][\w$]*\.(\w+)$/.exec(own)?.[1] ?? own;
}

/** Stack frames and quoted code change with edits near the test, so they are left out. */
function digestMessage({ output }: FailedTest): string {
  const lines = output.split("\n").filter((line) => !/^\s*(?:at |[>\s\d]*\|)|:\d+:\d+\)?$/.test(line));
  return digest(lines.map(normalise).join(""));
}

/** With no test to go by, every line counts. */
function listTellingLines({ lines, tests, ending }: CommandResult): string[] {
  if (ending === "timeout") return [];
  if (tests.length > 0) return lines.filter((line) => OTHER_ERROR.test(line));
  return lines.filter((line) => normalise(line) !== "");
}

/** What the journal keeps of a run on the base. */
export function summarise(results: readonly CommandResult[]): BaseFailure[] {
  return results
    .filter(({ ending }) => ending !== "passed")
    .map((result) => ({
      command: result.command,
      ending: result.ending,
      tests: result.tests.slice(0, MAX_REMEMBERED).map((test) => ({ name: test.name, message: digestMessage(test) })),
      lines: listTellingLines(result)
        .slice(0, MAX_REMEMBERED)
        .map((line) => digest(normalise(line))),
    }));
}

/** Returns whether an item was left to take. Each is taken once, so a second failure of one name is new. */
function createTaker(items: readonly string[]): (item: string) => boolean {
  const left = new Map<string, number>();
  for (const item of items) left.set(item, (left.get(item) ?? 0) + 1);
  return (item) => {
    const count = left.get(item) ?? 0;
    left.set(item, count - 1);
    return count > 0;
  };
}

/**
 * A failure is old only if the base shows the same one. Whatever is in doubt is the work's. With `needsSameMessage`, a
 * test's name is not enough.
 */
export function compareWithBase(
  work: readonly CommandResult[],
  base: readonly BaseFailure[],
  needsSameMessage = false,
): Comparison {
  const comparison: Comparison = { added: [], old: [], cutShort: [] };
  const unmatched = [...base];
  for (const result of work.filter(({ ending }) => ending !== "passed")) {
    const index = unmatched.findIndex(({ command }) => command === result.command);
    const before = index < 0 ? undefined : unmatched.splice(index, 1)[0];
    const { added, old } = compareCommand(result, before, needsSameMessage);
    comparison.added = comparison.added.concat(added);
    comparison.old = comparison.old.concat(old);
    if (old.length > 0 && result.isCutShort) comparison.cutShort.push(result.command);
  }
  return comparison;
}

function compareCommand(
  result: CommandResult,
  before: BaseFailure | undefined,
  needsSameMessage: boolean,
): Omit<Comparison, "cutShort"> {
  const { command, ending, tests, lines } = result;
  const [added, old]: [Failure[], Failure[]] = [[], []];
  const takeTest = createTaker(before?.tests.map(({ name }) => name) ?? []);
  const messages = new Set(before?.tests.map(({ name, message }) => `${name} ${message}`));
  for (const test of tests) {
    const differs = !messages.has(`${test.name} ${digestMessage(test)}`);
    // A file that fails to load for a new reason has been broken anew.
    if (takeTest(test.name) && !(differs && (test.isWholeFile || needsSameMessage))) old.push({ ...test, differs });
    else added.push(test);
  }

  const takeLine = createTaker(before?.lines ?? []);
  const newLines = listTellingLines(result).filter((line) => !takeLine(digest(normalise(line))));
  // Some runners exit with the number of failures, so next to names the code says nothing.
  const isExplained = tests.length > 0 && ending.startsWith("exit");
  const endsAlike = isExplained || ending === before?.ending;
  const tail = lines.filter(Boolean).slice(-TAIL_LINES);
  if (!endsAlike) added.push({ isCommand: true, name: nameCommand(result), output: tail.join("\n") });
  else if (newLines.length > 0 && (tests.length === 0 || added.length === 0))
    added.push({
      isCommand: true,
      name: command,
      output: [...new Set([...newLines.slice(0, TAIL_LINES), ...tail])].join("\n"),
    });
  else if (!isExplained) old.push({ isCommand: true, name: nameCommand(result), output: tail.join("\n") });
  return { added, old };
}

function nameCommand({ command, ending }: CommandResult): string {
  return ending === "timeout" ? `${command} (timed out)` : command;
}
