import type { Criterion } from "../specs/model.js";
import type { CodeVersion } from "./test-checkout.js";
import { type CriterionTest, describeResult, type TestResult, type TestRunner } from "./test-runner.js";

/** A test as its author hands it in. */
export interface Submission extends CriterionTest {
  kind: Criterion["kind"];
  /** The same file with other inputs. */
  heldBack: string;
  /** The author says that the code does this already. */
  alreadyMet: boolean;
}

export interface RedCheck {
  testRunner: TestRunner;
  /** The code to try the tests on, each with the tests in it: the present code first, then earlier states. */
  versions: readonly CodeVersion[];
  /** Do-nothing product files, by path. */
  stubs: ReadonlyMap<string, string>;
  /** The files of all criteria's tests. */
  others: readonly string[];
  repeats: number;
}

/** No `red` and no `fault`: a test that rightly passes from the start. */
export type RedVerdict = { red?: { kind: "assertion" | "absent"; commit: string }; fault?: string };

type RedResult = "passed" | "assertion" | "absent" | { fault: string };

/** Whether each test fails for the right reason, by criterion. */
export async function checkRed(check: RedCheck, tests: readonly Submission[]): Promise<Map<string, RedVerdict>> {
  const verdicts = new Map<string, RedVerdict>();
  let passing = tests;
  for (const [index, version] of check.versions.entries()) {
    const redResults = await runOnVersion(check, version, passing);
    for (const test of passing) {
      const verdict = decideRedVerdict(test, redResults.get(test.id) as RedResult, version.commit);
      // Earlier code may lack what any test needs. That is no fault of this test.
      if (index === 0 || verdict.red) verdicts.set(test.id, verdict);
    }
    passing = passing.filter(
      ({ id, kind }) => kind !== "unchanged" && (index > 0 ? !verdicts.get(id)?.red : redResults.get(id) === "passed"),
    );
  }
  return verdicts;
}

function decideRedVerdict({ kind, alreadyMet }: Submission, redResult: RedResult, commit: string): RedVerdict {
  if (typeof redResult === "object") return redResult;
  if (kind === "unchanged")
    return redResult === "passed"
      ? {}
      : { fault: "fails, but it describes behaviour that works today, so it must pass." };
  if (redResult !== "passed") return { red: { kind: redResult, commit } };
  if (alreadyMet && kind !== "expected") return {};
  return {
    fault:
      "passes before anything is built, so it can prove nothing. Make it fail for as long as the criterion is not met.",
  };
}

async function runOnVersion(
  check: RedCheck,
  version: CodeVersion,
  tests: readonly Submission[],
): Promise<Map<string, RedResult>> {
  const { testRunner, others, repeats } = check;
  if (tests.length === 0) return new Map();
  const redResults = await runAndClassify(check, version, tests);
  const isSound = ({ id }: CriterionTest): boolean => typeof redResults.get(id) === "string";
  for (let round = 1; round < repeats; round++) {
    for (const [id, result] of await testRunner.runEachAlone(version, tests.filter(isSound), others, round)) {
      if ((result.status === "passed") !== (redResults.get(id) === "passed"))
        redResults.set(id, { fault: "is flaky: on the same code it passed once and failed once." });
    }
  }
  const sound = tests.filter(isSound);
  const tree = await testRunner.git.write(
    version.tree,
    sound.map(({ file, heldBack }) => [file, heldBack]),
  );
  for (const [id, redResult] of await runAndClassify(check, { ...version, tree }, sound)) {
    if (typeof redResult === "object") redResults.set(id, { fault: `has a held-back version that ${redResult.fault}` });
    else if ((redResult === "passed") !== (redResults.get(id) === "passed"))
      redResults.set(id, {
        fault: "and its held-back version disagree: on the same code one passes and the other fails.",
      });
  }
  return redResults;
}

/** A test that fails for want of code says nothing of its assertions, so it must also fail by one against stubs. */
async function runAndClassify(
  { testRunner, others, stubs }: RedCheck,
  version: CodeVersion,
  tests: readonly Submission[],
): Promise<Map<string, RedResult>> {
  const results = await testRunner.runEachAlone(version, tests, others);
  const mayBeAbsent = tests.filter(({ id, kind }) => {
    const result = results.get(id);
    if (kind !== undefined || stubs.size === 0 || result?.status !== "failed") return false;
    return result.failure.kind === "absent" || (result.failure.kind === "broken" && result.failure.why !== "timeout");
  });
  const stubbed = mayBeAbsent.length > 0 && { ...version, tree: await testRunner.git.write(version.tree, stubs) };
  const withStubs = stubbed
    ? await testRunner.runEachAlone(stubbed, mayBeAbsent, others)
    : new Map<string, TestResult>();
  return new Map(
    tests.map((test) => [test.id, classifyResult(test, results.get(test.id) as TestResult, withStubs.get(test.id))]),
  );
}

export function isAssertion(result: TestResult | undefined): boolean {
  return result?.status === "failed" && result.failure.kind === "assertion";
}

function classifyResult({ kind }: Submission, result: TestResult, withStubs: TestResult | undefined): RedResult {
  if (result.status === "passed") return "passed";
  if (isAssertion(result)) return "assertion";
  if (isAssertion(withStubs)) return "absent";
  if (withStubs)
    return { fault: `must fail by an assertion against your stubs, but there it ${describeResult(withStubs)}` };
  const isAbsent = kind === undefined && result.status === "failed" && result.failure.kind === "absent";
  const verdict = isAbsent
    ? "needs code that is absent, and no stubs were given"
    : "is broken, for it must fail by an assertion";
  return { fault: `${verdict}. It ${describeResult(result)}` };
}
