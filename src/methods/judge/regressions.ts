import type { Examiner } from "./examiner.js";
import type { TestCase } from "./reports/test-case.js";
import type { Subject, TestRun } from "./test-bed.js";

const MAX_NAMED = 10;

function nameOf({ file, name }: TestCase): string {
  return file && file !== name ? `${name} (${file})` : name;
}

function tally(cases: readonly TestCase[], status: TestCase["status"]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of cases.filter((each) => each.status === status).map(nameOf))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** The command failed, and no test is to blame: a linter, a coverage limit, an error between tests. */
function failedUnexplained({ cases, exitCode }: TestRun): boolean {
  return exitCode !== 0 && !cases?.some(({ status }) => status === "failed");
}

/** What is worse now than before, as a sentence by test. */
function worsened(before: TestRun, now: TestRun, mayVanish: boolean): Map<string, string> {
  if (!now.cases) return new Map([["", `The test command left no report. It printed:\n${now.tail}`]]);
  const worse = new Map<string, string>();
  const [failedBefore, failedNow] = [tally(before.cases ?? [], "failed"), tally(now.cases, "failed")];
  for (const each of now.cases) {
    const name = nameOf(each);
    if (each.status === "failed" && (failedNow.get(name) ?? 0) > (failedBefore.get(name) ?? 0))
      worse.set(name, `The test "${name}" fails, and did not before:\n${each.failure.message}`);
  }
  const passedNow = tally(now.cases, "passed");
  // Node reports a file without tests as a test, under the name of a helper that may since have moved.
  const real = (before.cases ?? []).filter(({ scope }) => scope === "test");
  for (const [name, count] of mayVanish ? [] : tally(real, "passed")) {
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
export function vanished(before: TestRun, { cases: now = [] }: TestRun): string[] {
  const unloaded = (cases: readonly TestCase[]): number =>
    cases.filter(({ scope, status }) => scope === "file" && status === "failed").length;
  const earlier = before.cases ?? [];
  if (unloaded(now) > unloaded(earlier)) return [];
  const ran = new Set(now.filter(({ status }) => status !== "skipped").map(nameOf));
  const passed = earlier.filter(({ scope, status }) => scope === "test" && status === "passed").map(nameOf);
  return passed.filter((name) => !ran.has(name)).slice(0, MAX_NAMED);
}

/** What a change broke. Old failures are not blamed on it, nor is a test that passes when the suite is run again. */
export async function regressions(
  examiner: Examiner,
  { before, now, mayVanish = false }: { before: Subject; now: Subject; mayVanish?: boolean },
): Promise<{ faults: string[]; notes: string[] }> {
  const run = await examiner.suite(now);
  const isClean = run.exitCode === 0 && run.cases?.every(({ status }) => status !== "failed");
  if (mayVanish && isClean) return { faults: [], notes: [] };
  const baseline = await examiner.suite(before);
  const first = worsened(baseline, run, mayVanish);
  const second = first.size > 0 ? worsened(baseline, await examiner.suite(now, 1), mayVanish) : first;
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
