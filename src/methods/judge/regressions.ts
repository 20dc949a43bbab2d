import type { TestCase } from "./reports/test-case.js";
import type { CodeVersion, TestRun } from "./test-checkout.js";
import type { TestRunner } from "./test-runner.js";

const MAX_NAMED = 10;

function describeCase({ file, name }: TestCase): string {
  return file && file !== name ? `${name} (${file})` : name;
}

function countByName(cases: readonly TestCase[], status: TestCase["status"]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of cases.filter((each) => each.status === status).map(describeCase))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** The command failed, and no test is to blame: a linter, a coverage limit, an error between tests. */
function failedUnexplained({ cases, exitCode }: TestRun): boolean {
  return exitCode !== 0 && !cases?.some(({ status }) => status === "failed");
}

/** What is worse now than before, as a sentence by test. */
function listWorsened(before: TestRun, now: TestRun, mayVanish: boolean): Map<string, string> {
  if (!now.cases) return new Map([["", `The test command left no report. It printed:\n${now.tail}`]]);
  const worse = new Map<string, string>();
  const [failedBefore, failedNow] = [countByName(before.cases ?? [], "failed"), countByName(now.cases, "failed")];
  for (const each of now.cases) {
    const name = describeCase(each);
    if (each.status === "failed" && (failedNow.get(name) ?? 0) > (failedBefore.get(name) ?? 0))
      worse.set(name, `The test "${name}" fails, and did not before:\n${each.failure.message}`);
  }
  const passedNow = countByName(now.cases, "passed");
  // Node reports a file without tests as a test, under the name of a helper that may since have moved.
  const real = (before.cases ?? []).filter(({ scope }) => scope === "test");
  for (const [name, count] of mayVanish ? [] : countByName(real, "passed")) {
    if (!worse.has(name) && (passedNow.get(name) ?? 0) < count)
      worse.set(name, `The test "${name}" passed before, and is now skipped or missing.`);
  }
  const wasEmpty = before.cases?.length === 0 && now.cases.length > 0;
  if (failedUnexplained(now) && (!failedUnexplained(before) || wasEmpty))
    worse.set(
      "",
      `The test command exited with code ${now.exitCode}, although no test failed. It printed:\n${now.tail}`,
    );
  return worse;
}

/** The tests that passed, and now neither pass nor fail. A file that cannot load yet hides its tests, so nothing is known then. */
export function findVanishedTests(before: TestRun, { cases: now = [] }: TestRun): string[] {
  const unloaded = (cases: readonly TestCase[]): number =>
    cases.filter(({ scope, status }) => scope === "file" && status === "failed").length;
  const earlier = before.cases ?? [];
  if (unloaded(now) > unloaded(earlier)) return [];
  const ran = new Set(now.filter(({ status }) => status !== "skipped").map(describeCase));
  const passed = earlier.filter(({ scope, status }) => scope === "test" && status === "passed").map(describeCase);
  return passed.filter((name) => !ran.has(name)).slice(0, MAX_NAMED);
}

/** What a change broke. Old failures are not blamed on it, nor is a test that passes when the suite is run again. */
export async function findRegressions(
  testRunner: TestRunner,
  { before, now, mayVanish = false }: { before: CodeVersion; now: CodeVersion; mayVanish?: boolean },
): Promise<{ faults: string[]; notes: string[] }> {
  const run = await testRunner.runSuite(now);
  const isClean = run.exitCode === 0 && run.cases?.every(({ status }) => status !== "failed");
  if (mayVanish && isClean) return { faults: [], notes: [] };
  const baseline = await testRunner.runSuite(before);
  const first = listWorsened(baseline, run, mayVanish);
  const second = first.size > 0 ? listWorsened(baseline, await testRunner.runSuite(now, 1), mayVanish) : first;
  const faults = [...first].filter(([name]) => second.has(name)).map(([, fault]) => fault);
  const flaky = [...first.keys()].filter((name) => !second.has(name)).slice(0, MAX_NAMED);
  return {
    faults:
      faults.length > MAX_NAMED
        ? [...faults.slice(0, MAX_NAMED), `${faults.length - MAX_NAMED} more tests broke.`]
        : faults,
    notes: flaky.map(
      (name) => `${name ? `The test "${name}"` : "The test command"} is flaky: it failed once, then passed.`,
    ),
  };
}
