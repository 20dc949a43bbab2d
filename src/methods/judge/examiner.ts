import type { Git } from "../../runtime/git/git.js";
import { type Trap, trapped } from "./canary.js";
import { isRunnable } from "./file-kinds.js";
import type { Failure, TestCase } from "./reports/test-case.js";
import type { Subject, TestBed, TestRun } from "./test-bed.js";

export interface Test {
  /** The criterion's id. */
  id: string;
  file: string;
  name: string;
}

/** `void`: the test is in the report, but in a way that proves nothing. */
export type Result = { status: "passed" } | { status: "failed"; failure: Failure } | { status: "void"; why: string };

export function isCaseOf({ name }: Pick<Test, "name">, each: TestCase): boolean {
  return each.scope === "test" && (each.name === name || each.name.endsWith(` > ${name}`));
}

export function describeResult(result: Result): string {
  if (result.status === "failed") return `failed:\n${result.failure.message}`;
  return result.status === "void" ? result.why : "passed";
}

/** Runs tests and remembers the answers, so that the same files are not tried until they happen to pass. */
export class Examiner {
  readonly git: Git;
  private readonly suites = new Map<string, Promise<TestRun>>();
  private readonly trials = new Map<string, Promise<Map<string, Result>>>();

  constructor(private readonly bed: TestBed) {
    this.git = bed.options.origin.git;
  }

  /** The whole suite. Each `round` is a run of its own. */
  suite(subject: Subject, round = 0): Promise<TestRun> {
    return remembered(this.suites, `${subject.tree} ${round}`, () => this.bed.run(subject));
  }

  /** These tests without the others, by criterion. `others` are further files to leave out. */
  async trial(
    subject: Subject,
    tests: readonly Test[],
    others: readonly string[],
    round = 0,
  ): Promise<Map<string, Result>> {
    if (tests.length === 0) return new Map();
    const own = new Set(tests.map(({ file }) => file));
    const files = await this.git.files(subject.tree);
    // Leaving files out selects tests under any command, however it passes its arguments on.
    const left = [...[...files.keys()].filter(isRunnable), ...others].filter((path) => !own.has(path));
    const tree = await this.git.patch(
      subject.tree,
      left.map((path) => ({ path })),
    );
    return remembered(this.trials, JSON.stringify([tree, tests, round]), async () => {
      const { runner } = this.bed.options.command;
      const traps = tests.map((test) => {
        const blob = files.get(test.file)?.blob;
        return { ...test, ...trapped(runner, blob ? this.git.readSync(blob).toString() : "", test.name) };
      });
      const armed = await this.git.write(
        tree,
        traps.map(({ file, source }) => [file, source]),
      );
      const names = traps.flatMap(({ name, canary }) => (canary ? [name, canary] : [name]));
      const run = await this.bed.run({ commit: subject.commit, tree: armed }, { names, files: [...own] });
      return new Map(traps.map((trap) => [trap.id, resultOf(trap, run)]));
    });
  }

  /** As `trial`, but where one file that does not compile would fail the rest, each test is run by itself. */
  async apart(
    subject: Subject,
    tests: readonly Test[],
    others: readonly string[],
    round = 0,
  ): Promise<Map<string, Result>> {
    const { runner } = this.bed.options.command;
    if (runner !== "go" && runner !== "junit") return this.trial(subject, tests, others, round);
    const all = [...others, ...tests.map(({ file }) => file)];
    const results: [string, Result][] = [];
    for (const test of tests) results.push(...(await this.trial(subject, [test], all, round)));
    return new Map(results);
  }
}

function remembered<T>(known: Map<string, Promise<T>>, key: string, find: () => Promise<T>): Promise<T> {
  const answer = known.get(key) ?? find();
  known.set(key, answer);
  answer.catch(() => known.delete(key));
  return answer;
}

function resultOf(trap: Test & Trap, { cases = [], tail }: TestRun): Result {
  const [found, twin] = cases.filter((each) => isCaseOf(trap, each));
  if (!found) {
    const whole = cases.filter((each) => each.scope === "file" && each.status === "failed");
    const cause = whole.find(({ file }) => file && trap.file.endsWith(file)) ?? whole[0];
    if (cause?.status === "failed" && !(cause.failure.kind === "broken" && cause.failure.why === "unknown"))
      return cause;
    const message = `The test command reported no test of that name. It printed:\n${tail}`;
    return { status: "failed", failure: { kind: "broken", why: "unknown", message } };
  }
  if (twin) return { status: "void", why: "was reported more than once" };
  if (found.status === "skipped") return { status: "void", why: "was skipped" };
  const { canary: name } = trap;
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
