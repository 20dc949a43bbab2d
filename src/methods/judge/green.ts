import type { FileChange } from "../../runtime/git/git.js";
import { isManifest } from "../../runtime/git/package-folders.js";
import { reverseChanges } from "./audit.js";
import type { FileKinds } from "./file-kinds.js";
import { evidencePath } from "./git-names.js";
import { isAssertion } from "./red.js";
import { findRegressions } from "./regressions.js";
import type { SpecStatus } from "./spec-status.js";
import type { CodeVersion, TestRun } from "./test-checkout.js";
import { type CriterionTest, describeResult, isCaseOf, type TestResult, type TestRunner } from "./test-runner.js";

export interface GreenCheck {
  testRunner: TestRunner;
  specStatus: SpecStatus;
  kinds: FileKinds;
  commit: string;
  /** What the Builder changed. */
  changes: readonly FileChange[];
  /** The criteria that must be green. */
  due: readonly string[];
  /** The held-back version of each test's file, by criterion. */
  heldBack: ReadonlyMap<string, string>;
  repeats: number;
  /** The files to leave out of the runs that decide a criterion, apart from its own. */
  others: readonly string[];
  /** Whether the rest of the suite must hold too, and a bug's fix is reverted. */
  whole: boolean;
}

export interface GreenVerdict {
  faults: string[];
  /** Criteria whose test, or its held-back version, did not pass when run alone. */
  failing?: string[];
  /** Criteria whose test passed and failed on the same code. */
  flaky: string[];
  notes: string[];
}

export function listTests({ criteria }: SpecStatus, ids: readonly string[]): CriterionTest[] {
  return ids.flatMap((id) => {
    const { entry, state } = criteria.get(id) ?? {};
    return entry?.test && state !== "waived" ? { id, file: entry.test.file, name: entry.test.name } : [];
  });
}

/** A tree for a run of the whole suite: without the tests that may still fail, and without what the judge writes. */
export async function prepareSuiteVersion(
  { git }: TestRunner,
  { spec, criteria }: SpecStatus,
  { commit, tree }: CodeVersion,
  due: readonly string[] = [],
): Promise<CodeVersion> {
  const waiting = [...criteria.values()].filter(
    ({ id, state }) => state === "waived" || !(due.includes(id) || state === "green" || state === "held"),
  );
  const paths = [
    evidencePath(spec.folder),
    spec.tasksFile ?? [],
    ...waiting.map(({ entry }) => entry?.test?.file ?? []),
  ].flat();
  return {
    commit,
    tree: await git.patch(
      tree,
      paths.map((path) => ({ path })),
    ),
  };
}

/** The cheapest checks come first, and the first that fails is the verdict. */
export async function checkGreen(check: GreenCheck): Promise<GreenVerdict> {
  const manifests = check.changes.map(({ path }) => path).filter(isManifest);
  const notes = manifests.length > 0 ? [`Dependencies may have changed: review ${manifests.join(", ")}.`] : [];
  for (const stage of [
    checkOwnTests,
    checkHeldBackTests,
    ...(check.whole ? [checkWithoutFix, checkRestOfSuite] : []),
  ]) {
    const {
      faults,
      failing,
      flaky = [],
      notes: more = [],
    } = await stage(check, listTests(check.specStatus, check.due));
    notes.push(...more);
    if (faults.length > 0) return { faults, failing, flaky, notes };
  }
  return { faults: [], flaky: [], notes };
}

type GreenStage = (
  check: GreenCheck,
  tests: readonly CriterionTest[],
) => Promise<Pick<GreenVerdict, "faults"> & Partial<GreenVerdict>>;

const describeFlakyTest = (id: string): string =>
  `The test of criterion ${id} is flaky: on the same code it passed and failed.`;

const checkOwnTests: GreenStage = async ({ testRunner, others, commit, repeats }, tests) => {
  const rounds: Map<string, TestResult>[] = [];
  for (let round = 0; round < repeats; round++)
    rounds.push(await testRunner.runOnly({ commit, tree: commit }, tests, others, round));
  const flaky: string[] = [];
  const failing: string[] = [];
  const faults = tests.flatMap(({ id, file }) => {
    const bad = rounds.map((results) => results.get(id) as TestResult).filter(({ status }) => status !== "passed");
    if (!bad[0]) return [];
    failing.push(id);
    if (bad.length === repeats) return `The test of criterion ${id} (${file}) ${describeResult(bad[0])}`;
    flaky.push(id);
    return describeFlakyTest(id);
  });
  return { faults, failing, flaky };
};

/** Nothing that this run prints is passed on, since it would show the Builder the held-back inputs. */
const checkHeldBackTests: GreenStage = async ({ testRunner, others, commit, heldBack }, tests) => {
  const held = tests.filter(({ id }) => heldBack.has(id));
  const tree = await testRunner.git.write(
    commit,
    held.map(({ id, file }) => [file, heldBack.get(id)]),
  );
  const results = await testRunner.runOnly({ commit, tree }, held, others);
  const failing = held.filter(({ id }) => results.get(id)?.status !== "passed");
  return {
    failing: failing.map(({ id }) => id),
    faults: failing.map(
      ({ id }) => `Criterion ${id} passes its visible test, but fails a held-back test with other inputs.`,
    ),
  };
};

const checkWithoutFix: GreenStage = async ({ testRunner, specStatus, others, kinds, commit, changes }, tests) => {
  const reproductions = tests.filter(({ id }) => specStatus.criteria.get(id)?.kind === "expected");
  if (reproductions.length === 0) return { faults: [] };
  const { git } = testRunner;
  // Where the bug was fixed before the tests were written, or the fix is revised, all since the code that they failed on is the fix.
  const [{ id, file }] = reproductions as [CriterionTest];
  const shownOn = await git.resolve(`${specStatus.evidence.criteria[id]?.red?.commit}^{commit}`);
  const isEarlier =
    changes.length === 0 ||
    specStatus.evidence.criteria[id]?.green !== undefined ||
    (await git.resolve(`${shownOn}:${file}`)) !== (await git.resolve(`${commit}:${file}`));
  const fix = shownOn && isEarlier ? await git.diff(shownOn, commit) : changes;
  const tree = await git.patch(commit, reverseChanges(fix.filter(({ path }) => !kinds.isTest(path))));
  const results = await testRunner.runOnly({ commit, tree }, reproductions, others);
  const unmoved = reproductions.filter(({ id }) => !isAssertion(results.get(id)));
  return {
    faults: unmoved.map(
      ({ id }) =>
        `With the fix reverted, the test of ${id} does not fail by an assertion, so the fix is not what makes it pass.`,
    ),
  };
};

const checkRestOfSuite: GreenStage = async ({ testRunner, specStatus, kinds, commit, changes, due }, tests) => {
  // A Builder may rewrite the tests that Builders added, so their earlier versions are no part of the baseline.
  const undone = reverseChanges(changes).map((change) => (kinds.isTest(change.path) ? { path: change.path } : change));
  const before = await prepareSuiteVersion(testRunner, specStatus, {
    commit,
    tree: await testRunner.git.patch(commit, undone),
  });
  const now = await prepareSuiteVersion(testRunner, specStatus, { commit, tree: commit }, due);
  const failingIn = ({ cases }: TestRun): CriterionTest[] =>
    tests.filter((test) => cases?.find((each) => isCaseOf(test, each))?.status !== "passed");
  const run = await testRunner.runSuite(now);
  const failing = failingIn(run);
  if (!run.cases || failing.length === 0) return findRegressions(testRunner, { before, now });
  const again = failingIn(await testRunner.runSuite(now, 1));
  const flaky = failing.filter((test) => !again.includes(test)).map(({ id }) => id);
  const fault = ({ id }: CriterionTest): string =>
    flaky.includes(id)
      ? describeFlakyTest(id)
      : `The test of criterion ${id} passes by itself, but not in a run of the whole suite.`;
  return { faults: failing.map(fault), flaky };
};
