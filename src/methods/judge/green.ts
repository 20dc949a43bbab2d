import type { FileChange } from "../../runtime/git/git.js";
import { reversed } from "./audit.js";
import { evidencePath } from "./evidence-path.js";
import { describeResult, type Examiner, isCaseOf, type Result, type Test } from "./examiner.js";
import { type FileKinds, isManifest } from "./file-kinds.js";
import { isAssertion } from "./red.js";
import { regressions } from "./regressions.js";
import type { Standing } from "./standing.js";
import type { Subject, TestRun } from "./test-bed.js";

export interface GreenCheck {
  examiner: Examiner;
  standing: Standing;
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

export function testsOf({ criteria }: Standing, ids: readonly string[]): Test[] {
  return ids.flatMap((id) => {
    const { entry, state } = criteria.get(id) ?? {};
    return entry?.test && state !== "waived" ? { id, file: entry.test.file, name: entry.test.name } : [];
  });
}

/** A tree for a run of the whole suite: without the tests that may still fail, and without what the judge writes. */
export async function suiteSubject(
  { git }: Examiner,
  { spec, criteria }: Standing,
  { commit, tree }: Subject,
  due: readonly string[] = [],
): Promise<Subject> {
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
export async function showGreen(check: GreenCheck): Promise<GreenVerdict> {
  const manifests = check.changes.map(({ path }) => path).filter(isManifest);
  const notes = manifests.length > 0 ? [`Dependencies may have changed: review ${manifests.join(", ")}.`] : [];
  for (const stage of [ownTests, heldBackTests, ...(check.whole ? [withoutTheFix, restOfSuite] : [])]) {
    const { faults, failing, flaky = [], notes: more = [] } = await stage(check, testsOf(check.standing, check.due));
    notes.push(...more);
    if (faults.length > 0) return { faults, failing, flaky, notes };
  }
  return { faults: [], flaky: [], notes };
}

type Stage = (
  check: GreenCheck,
  tests: readonly Test[],
) => Promise<Pick<GreenVerdict, "faults"> & Partial<GreenVerdict>>;

const flakyFault = (id: string): string =>
  `The test of criterion ${id} is flaky: on the same code it passed and failed.`;

const ownTests: Stage = async ({ examiner, others, commit, repeats }, tests) => {
  const rounds: Map<string, Result>[] = [];
  for (let round = 0; round < repeats; round++)
    rounds.push(await examiner.trial({ commit, tree: commit }, tests, others, round));
  const flaky: string[] = [];
  const failing: string[] = [];
  const faults = tests.flatMap(({ id, file }) => {
    const bad = rounds.map((results) => results.get(id) as Result).filter(({ status }) => status !== "passed");
    if (!bad[0]) return [];
    failing.push(id);
    if (bad.length === repeats) return `The test of criterion ${id} (${file}) ${describeResult(bad[0])}`;
    flaky.push(id);
    return flakyFault(id);
  });
  return { faults, failing, flaky };
};

/** Nothing that this run prints is passed on, since it would show the Builder the held-back inputs. */
const heldBackTests: Stage = async ({ examiner, others, commit, heldBack }, tests) => {
  const held = tests.filter(({ id }) => heldBack.has(id));
  const tree = await examiner.git.write(
    commit,
    held.map(({ id, file }) => [file, heldBack.get(id)]),
  );
  const results = await examiner.trial({ commit, tree }, held, others);
  const failing = held.filter(({ id }) => results.get(id)?.status !== "passed");
  return {
    failing: failing.map(({ id }) => id),
    faults: failing.map(
      ({ id }) => `Criterion ${id} passes its visible test, but fails a held-back test with other inputs.`,
    ),
  };
};

const withoutTheFix: Stage = async ({ examiner, standing, others, kinds, commit, changes }, tests) => {
  const reproductions = tests.filter(({ id }) => standing.criteria.get(id)?.kind === "expected");
  if (reproductions.length === 0) return { faults: [] };
  const { git } = examiner;
  // Where the bug was fixed before the tests were written, all since the code that they failed on is the fix.
  const [{ id, file }] = reproductions as [Test];
  const shownOn = await git.resolve(`${standing.evidence.criteria[id]?.red?.commit}^{commit}`);
  const isEarlier =
    changes.length === 0 || (await git.resolve(`${shownOn}:${file}`)) !== (await git.resolve(`${commit}:${file}`));
  const fix = shownOn && isEarlier ? await git.diff(shownOn, commit) : changes;
  const tree = await git.patch(commit, reversed(fix.filter(({ path }) => !kinds.isTest(path))));
  const results = await examiner.trial({ commit, tree }, reproductions, others);
  const unmoved = reproductions.filter(({ id }) => !isAssertion(results.get(id)));
  return {
    faults: unmoved.map(
      ({ id }) =>
        `With the fix reverted, the test of ${id} does not fail by an assertion, so the fix is not what makes it pass.`,
    ),
  };
};

const restOfSuite: Stage = async ({ examiner, standing, kinds, commit, changes, due }, tests) => {
  // A Builder may rewrite the tests that Builders added, so their earlier versions are no part of the baseline.
  const undone = reversed(changes).map((change) => (kinds.isTest(change.path) ? { path: change.path } : change));
  const before = await suiteSubject(examiner, standing, { commit, tree: await examiner.git.patch(commit, undone) });
  const now = await suiteSubject(examiner, standing, { commit, tree: commit }, due);
  const failingIn = ({ cases }: TestRun): Test[] =>
    tests.filter((test) => cases?.find((each) => isCaseOf(test, each))?.status !== "passed");
  const run = await examiner.suite(now);
  const failing = failingIn(run);
  if (!run.cases || failing.length === 0) return regressions(examiner, { before, now });
  const again = failingIn(await examiner.suite(now, 1));
  const flaky = failing.filter((test) => !again.includes(test)).map(({ id }) => id);
  const fault = ({ id }: Test): string =>
    flaky.includes(id)
      ? flakyFault(id)
      : `The test of criterion ${id} passes by itself, but not in a run of the whole suite.`;
  return { faults: failing.map(fault), flaky };
};
