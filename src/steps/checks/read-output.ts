import { stripVTControlCharacters } from "node:util";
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
  const lines = text.split(/\r\n?|\n/).map((line) =>
    stripVTControlCharacters(line.slice(0, 4 * MAX_LINE))
      .slice(0, MAX_LINE)
      .trimEnd(),
  );
  const tests = READERS.flatMap((read) => read(lines));
  const isCutShort =
    !ending.startsWith("exit") ||
    tests.length === 0 ||
    tests.some(({ isWholeFile }) => isWholeFile) ||
    stopsEarly(lines);
  return { command, ending, lines, tests, isCutShort };
}

function stopsEarly(lines: readonly string[]): boolean {
  const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  // Cargo counts the targets only when it has been told to run them all.
  return has(STOPS_EARLY) || (has(/^error: (?:doc)?test failed/) && !has(/^error: \d+ targets? failed/));
}
