import type { Git } from "../../runtime/git/git.js";
import { listTestFiles } from "./evidence-file.js";
import { evidencePath } from "./git-names.js";
import { listTests } from "./green.js";
import { isAssertion } from "./red.js";
import type { JudgedCriterion, SpecStatus } from "./spec-status.js";
import type { CodeVersion } from "./test-checkout.js";
import { type CriterionTest, describeResult, type TestResult, type TestRunner } from "./test-runner.js";

export interface ReplayResult {
  id: string;
  holds: boolean;
  /** The commits that the test was run on. */
  red?: string;
  green?: string;
  /** Set where the recorded commits are gone, and those around the merge stand in. */
  squashed?: true;
  fault?: string;
}

/** One commit's code, with some files as another has them. */
export async function withTestsOf(
  git: Git,
  commit: string,
  from: string,
  paths: readonly string[],
): Promise<CodeVersion> {
  const files = await git.files(from);
  return {
    commit,
    tree: await git.patch(
      commit,
      paths.map((path) => ({ path, after: files.get(path) })),
    ),
  };
}

/** Runs each criterion's test again where the evidence file says that it was red, and where it says green. */
export async function replay(
  testRunner: TestRunner,
  specStatus: SpecStatus,
  head: string,
  criteria: readonly JudgedCriterion[],
): Promise<ReplayResult[]> {
  const { git } = testRunner;
  const { evidence } = specStatus;
  const all = listTestFiles(evidence);
  const plans: ReplayResult[] = [];
  for (const criterion of criteria) plans.push(await planReplay(git, specStatus, head, criterion));

  for (const colour of ["red", "green"] as const) {
    for (const commit of new Set(plans.flatMap((plan) => plan[colour] ?? []))) {
      const here = plans.filter((plan) => plan[colour] === commit && plan.holds);
      const tests: CriterionTest[] = listTests(
        specStatus,
        here.map(({ id }) => id),
      );
      const version = await withTestsOf(git, commit, head, [...all, ...evidence.support]);
      const results = await (colour === "red"
        ? testRunner.runEachAlone(version, tests, all)
        : testRunner.runOnly(version, tests, all));
      for (const plan of here) {
        const result = results.get(plan.id) as TestResult;
        const mustAssert =
          evidence.criteria[plan.id]?.red?.kind === "assertion" && (!plan.squashed || specStatus.bug !== undefined);
        const isRed = mustAssert ? isAssertion(result) : result.status === "failed";
        if (colour === "red" ? isRed : result.status === "passed") continue;
        Object.assign(plan, {
          holds: false,
          fault: `is recorded as ${colour} on ${commit.slice(0, 7)}, but its test ${describeResult(result)}`,
        });
      }
    }
  }
  return plans;
}

async function planReplay(
  git: Git,
  { spec, evidence }: SpecStatus,
  head: string,
  { id, state, entry }: JudgedCriterion,
): Promise<ReplayResult> {
  const { red, green } = entry ?? {};
  if (state === "stale" || !green) return { id, holds: false, fault: "is stale: it or its test has changed since" };
  const has = async (commit = green.commit): Promise<boolean> =>
    (await git.resolve(`${commit}^{commit}`)) !== undefined;
  if ((await has(green.commit)) && (await has(red?.commit)))
    return { id, holds: true, red: red?.commit, green: green.commit };
  // A squash or a rebase leaves one commit that brought this evidence in, and before it the code without the work.
  const bringing = async (text: string): Promise<string | undefined> =>
    (await git.line(["log", "--reverse", "--format=%H", `-S${text}`, head, "--", evidencePath(spec.folder)])).split(
      "\n",
    )[0] || undefined;
  const [tested, turned] = [await bringing(red?.commit ?? green.commit), await bringing(green.commit)];
  const before =
    red && (await has(red.commit))
      ? red.commit
      : red?.commit === evidence.base
        ? undefined
        : await git.resolve(`${tested}^`);
  if (!turned || (red && !before))
    return { id, holds: false, fault: "rests on commits that this clone lacks; fetch its whole history" };
  return { id, holds: true, red: red && before, green: turned, squashed: true };
}
