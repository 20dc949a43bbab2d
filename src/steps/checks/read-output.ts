import { stripVTControlCharacters } from "node:util";
import { splitByMember } from "./members.js";
import { type FailedTest, READERS } from "./runners.js";

/** What one command of a check came to. */
export interface CommandResult {
  /** The command, or the name of a CI job. */
  command: string;
  ending: "passed" | "timeout" | "killed" | `exit ${number}`;
  /** Without colours, and with paths from the project's top. */
  lines: string[];
  tests: FailedTest[];
  /** More would have run after this failure, or nothing shows that it would not. */
  isCutShort: boolean;
}

/** Longer lines are cut, which bounds the time of every pattern. */
const MAX_LINE = 500;

const STOPS_EARLY = new RegExp(
  [
    "^!+ (?:stopping after|Interrupted)",
    "^(?:panic|fatal error): ",
    "^Bail out!",
    "^Test Suites: .* \\d+ of \\d+ total",
    "^\\[INFO\\] .* SKIPPED$",
    "^FAILURE: Build failed",
    "^make(?:\\[\\d+\\])?: \\*\\*\\*",
    "ERR_PNPM_RECURSIVE_\\w+_FIRST_FAIL",
    // pnpm's first line for a package shows its script, and that is a list.
    "^\\S+ \\S+\\$ .*&&",
    // npm-run-all
    '^ERROR: ".+" exited with',
  ].join("|"),
);

/** `folder` is where the command ran. */
export function readCommandResult(
  command: string,
  ending: CommandResult["ending"],
  printed: string,
  folder?: string,
): CommandResult {
  if (ending === "passed") return { command, ending, lines: [], tests: [], isCutShort: false };
  const text = folder ? printed.replaceAll(`${folder}/`, "").replaceAll(folder, ".") : printed;
  const all = text.split(/\r\n?|\n/).map((line) =>
    stripVTControlCharacters(line.slice(0, 4 * MAX_LINE))
      .slice(0, MAX_LINE)
      .trimEnd(),
  );
  const { lines, tests } = readFailures(all);
  const isCutShort =
    !ending.startsWith("exit") ||
    tests.length === 0 ||
    tests.some(({ isWholeFile }) => isWholeFile) ||
    stopsEarly(lines);
  return { command, ending, lines, tests, isCutShort };
}

function readTests(lines: readonly string[]): FailedTest[] {
  return READERS.flatMap((read) => read(lines));
}

/** In a workspace, a test's name starts with its package, and what the packages that passed printed is left out. */
function readFailures(all: string[]): Pick<CommandResult, "lines" | "tests"> {
  const workspace = splitByMember(all);
  if (!workspace) return { lines: all, tests: readTests(all) };
  const { failed, rest } = workspace;
  const tests = readTests(rest);
  const unexplained: FailedTest[] = [];
  for (const { name, lines } of failed) {
    const own = readTests(lines);
    for (const test of own) tests.push({ ...test, name: `${name} > ${test.name}` });
    if (own.length === 0) unexplained.push({ name, output: lines.join("\n"), isWholeFile: true });
  }
  const lines = [...rest, ...failed.flatMap((member) => member.lines)];
  // With no name at all, lines are compared. Beside names, a package that gives none would be overlooked.
  return { lines, tests: tests.length > 0 ? [...tests, ...unexplained] : [] };
}

function stopsEarly(lines: readonly string[]): boolean {
  const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  // Cargo counts the targets only when it has been told to run them all.
  const hasCargoStopped = has(/^error: (?:doc)?test failed/) && !has(/^error: \d+ targets? failed/);
  const hasTurboStopped = has(/ERROR +run failed: /) && !has(/finished with error, but continuing/);
  return has(STOPS_EARLY) || hasCargoStopped || hasTurboStopped;
}
