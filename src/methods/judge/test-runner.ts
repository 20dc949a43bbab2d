import type { Git } from "../../runtime/git/git.js";
import { addCanary, type CanaryFile } from "./canary.js";
import { isRunnable } from "./file-kinds.js";
import type { TestCase, TestFailure } from "./reports/test-case.js";
import type { CodeVersion, TestCheckout, TestRun } from "./test-checkout.js";

export interface CriterionTest {
  /** The criterion's id. */
  id: string;
  file: string;
  name: string;
}

/** `void`: the test is in the report, but in a way that proves nothing. */
export type TestResult =
  { status: "passed" } | { status: "failed"; failure: TestFailure } | { status: "void"; why: string };

export function isCaseOf({ name }: Pick<CriterionTest, "name">, each: TestCase): boolean {
  return each.scope === "test" && (each.name === name || each.name.endsWith(` > ${name}`));
}

export function describeResult(result: TestResult): string {
  if (result.status === "failed") return `failed:\n${result.failure.message}`;
  return result.status === "void" ? result.why : "passed";
}

/** Runs tests and remembers the answers, so that the same files are not tried until they happen to pass. */
export class TestRunner {
  readonly git: Git;
  private readonly suites = new Map<string, Promise<TestRun>>();
  private readonly partialRuns = new Map<string, Promise<Map<string, TestResult>>>();

  constructor(private readonly checkout: TestCheckout) {
    this.git = checkout.options.clones.origin.git;
  }

  /** The whole suite. Each `round` is a run of its own. */
  runSuite(version: CodeVersion, round = 0): Promise<TestRun> {
    return memoize(this.suites, `${version.tree} ${round}`, () => this.checkout.run(version));
  }

  /** These tests without the others, by criterion. `others` are further files to leave out. */
  async runOnly(
    version: CodeVersion,
    tests: readonly CriterionTest[],
    others: readonly string[],
    round = 0,
  ): Promise<Map<string, TestResult>> {
    if (tests.length === 0) return new Map();
    const own = new Set(tests.map(({ file }) => file));
    const files = await this.git.files(version.tree);
    // Leaving files out selects tests under any command, however it passes its arguments on.
    const left = [...[...files.keys()].filter(isRunnable), ...others].filter((path) => !own.has(path));
    const tree = await this.git.patch(
      version.tree,
      left.map((path) => ({ path })),
    );
    return memoize(this.partialRuns, JSON.stringify([tree, tests, round]), async () => {
      const { runner } = this.checkout.options.command;
      const canaryFiles = tests.map((test) => {
        const blob = files.get(test.file)?.blob;
        return { ...test, ...addCanary(runner, blob ? this.git.readSync(blob).toString() : "", test.name) };
      });
      const withCanaries = await this.git.write(
        tree,
        canaryFiles.map(({ file, source }) => [file, source]),
      );
      const names = canaryFiles.flatMap(({ name, canary }) => (canary ? [name, canary] : [name]));
      const run = await this.checkout.run({ commit: version.commit, tree: withCanaries }, { names, files: [...own] });
      return new Map(canaryFiles.map((canaryFile) => [canaryFile.id, readTestResult(canaryFile, run)]));
    });
  }

  /** As `runOnly`, but where one file that does not compile would fail the rest, each test is run by itself. */
  async runEachAlone(
    version: CodeVersion,
    tests: readonly CriterionTest[],
    others: readonly string[],
    round = 0,
  ): Promise<Map<string, TestResult>> {
    const { runner } = this.checkout.options.command;
    if (runner !== "go" && runner !== "junit") return this.runOnly(version, tests, others, round);
    const all = [...others, ...tests.map(({ file }) => file)];
    const results: [string, TestResult][] = [];
    for (const test of tests) results.push(...(await this.runOnly(version, [test], all, round)));
    return new Map(results);
  }
}

function memoize<T>(known: Map<string, Promise<T>>, key: string, find: () => Promise<T>): Promise<T> {
  const answer = known.get(key) ?? find();
  known.set(key, answer);
  answer.catch(() => known.delete(key));
  return answer;
}

function readTestResult(canaryFile: CriterionTest & CanaryFile, { cases = [], tail }: TestRun): TestResult {
  const [found, twin] = cases.filter((each) => isCaseOf(canaryFile, each));
  if (!found) {
    const whole = cases.filter((each) => each.scope === "file" && each.status === "failed");
    const cause = whole.find(({ file }) => file && canaryFile.file.endsWith(file)) ?? whole[0];
    if (cause?.status === "failed" && !(cause.failure.kind === "broken" && cause.failure.why === "unknown"))
      return cause;
    const message = `The test command reported no test of that name. It printed:\n${tail}`;
    return { status: "failed", failure: { kind: "broken", why: "unknown", message } };
  }
  if (twin) return { status: "void", why: "was reported more than once" };
  if (found.status === "skipped") return { status: "void", why: "was skipped" };
  const { canary: name } = canaryFile;
  const canary = name === undefined ? "failed" : cases.find((each) => isCaseOf({ name }, each))?.status;
  if (canary === "skipped") return { status: "void", why: "keeps other tests from running, as `only` does" };
  if (found.status === "failed") return found;
  if (found.retried) return { status: "void", why: "passed only when it was retried" };
  if (canary !== "failed") {
    return {
      status: "void",
      why: "cannot be believed: a test that must fail was run after it, and was not reported as failed",
    };
  }
  return found;
}
