import { posix } from "node:path";
import { ProblemError } from "../../../problem.js";

/** Why a test is red. `absent` repeats what the runner missed; whether that is the project's own code is not known here. */
export type TestFailure = { message: string } & (
  | { kind: "assertion" }
  | { kind: "absent"; module?: string; symbol?: string }
  | { kind: "broken"; why: "syntax" | "timeout" | "setup" | "crash" | "unknown" }
);

export type TestOutcome =
  { status: "passed"; retried?: true } | { status: "skipped" } | { status: "failed"; failure: TestFailure };

export type TestCase = TestOutcome & {
  /** From the project's root; for Go, the package's import path. Null where the report does not say. */
  file: string | null;
  /** The enclosing groups and the test's own name, joined by ` > ` (by `/` in Go). */
  name: string;
  /** `file` stands for a whole file or package, which failed outside any test or ended before it reported one. */
  scope: "test" | "file";
};

export function failed(failure: TestFailure): TestOutcome {
  return { status: "failed", failure };
}

export function fromRoot(root: string, path: string): string {
  return posix.isAbsolute(path) ? posix.relative(root, path) : posix.normalize(path);
}

export function unreadable(format: string, detail: string): ProblemError {
  return new ProblemError({
    code: "judge.report-unreadable",
    message: `The test report is not ${format}.`,
    detail,
    next: "Check that the test command runs to its end and writes that report.",
  });
}
