import { readGo } from "./go.js";
import { readJest } from "./jest.js";
import { readJunit } from "./junit.js";
import type { TestCase } from "./test-case.js";

export type RunnerName = "jest" | "vitest" | "node" | "pytest" | "go" | "junit";

/**
 * The test cases in a report, in its order, with repeats kept. `root` is the project's folder as the runner saw it.
 * Throws a ProblemError if the report is cut short or of another kind.
 */
export function readReport(runner: RunnerName, text: string, root: string): TestCase[] {
  if (runner === "jest") return readJest(text, root);
  return runner === "go" ? readGo(text) : readJunit(runner, text, root);
}
