import * as z from "zod/mini";
import type { Outcome } from "../../../engine/performer.js";
import { ProblemError } from "../../../problem.js";
import type { FileChange } from "../../../runtime/git/git.js";
import { isManifest } from "../../../runtime/git/package-folders.js";
import { pathInside } from "../../../workflow/project-files.js";
import { toPlain } from "../../../workflow/value.js";
import { describeViolation, findAuthorViolations, reverseChanges } from "../audit.js";
import { type CriterionEntry, hashText, listTestFiles } from "../evidence-file.js";
import { prepareSuiteVersion } from "../green.js";
import { checkRed, type Submission } from "../red.js";
import { findVanishedTests } from "../regressions.js";
import { withTestsOf } from "../replay.js";
import type { JudgedCriterion } from "../spec-status.js";
import type { JudgeRedStep } from "../step-types.js";
import type { CodeVersion, TestRun } from "../test-checkout.js";
import { findAttemptSince, listBuilderGoTests, undoViolations } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { completeWith, getLatestOutput } from "./outputs.js";

const optionalList = <T extends z.ZodMiniType>(item: T): z.ZodMiniDefault<z.ZodMiniArray<T>> =>
  z._default(z.array(item), []);

const AUTHOR_RESULT = z.object({
  tests: optionalList(
    z.object({
      criterion: z.string(),
      file: z.string(),
      name: z.string(),
      held_back: z.string(),
      already_met: z._default(z.boolean(), false),
    }),
  ),
  stubs: optionalList(z.object({ file: z.string(), source: z.string() })),
  untestable: optionalList(z.object({ criterion: z.string(), reason: z.string() })),
});
type AuthorResult = z.infer<typeof AUTHOR_RESULT>;

/** Accepts the tests of one requirement if all of them are sound, and otherwise says what is wrong with each. */
export async function judgeTests(step: JudgeRedStep, judge: JudgeContext): Promise<Outcome> {
  const { context, specStatus, evidence, testRunner, settings } = judge;
  const given = readAuthorResult(step, judge);
  const { mark, criteria: ids } = getLatestOutput(context.run.state, "judge-next");
  const asked = ids.flatMap((id) => specStatus.criteria.get(id) ?? []);
  const refused = (faults: readonly string[]): Outcome =>
    completeWith({ passed: false, facts: faults.join("\n\n"), held_back: [] }, { notes: faults.map(firstLine) });

  const { changes } = await findAttemptSince(judge, mark);
  const violations = findAuthorViolations(changes, judge.rules, ids);
  await undoViolations(judge, violations);
  const { tests, faults } = readSubmissions(given, asked, judge);
  const stubs = new Map(given.stubs.map(({ file, source }) => [pathInside(file) ?? "", source]));
  faults.push(...violations.map(describeViolation), ...[...stubs.keys()].flatMap((path) => checkStubPath(path, judge)));
  if (faults.length > 0) return refused(faults);

  const files = tests.map(({ file }) => file);
  const ofCriteria = listTestFiles(specStatus.evidence);
  const corrected = changes.filter(({ path, before }) => before && !ofCriteria.includes(path)).map(({ path }) => path);
  const lost = corrected.length > 0 ? await findLostTests(judge, mark.commit, changes, files) : [];
  if (lost.length > 0) return refused(lost);
  const replaced = asked.flatMap(({ entry }) => entry?.test?.file ?? []).filter((file) => !files.includes(file));
  const written = changes.filter(({ path, after }) => after && !files.includes(path)).map(({ path }) => path);
  evidence.support = [...new Set([...evidence.support, ...written])].sort();
  const versions = await listVersionsToTest(judge, asked, [...files, ...evidence.support]);
  const others = [...listTestFiles(evidence), ...files, ...(await listBuilderGoTests(judge))];
  const verdicts = await checkRed({ testRunner, versions, stubs, others, repeats: settings.repeats }, tests);
  const unsound = tests.flatMap(({ id, file }) =>
    verdicts.get(id)?.fault ? `The test of ${id} (${file}) ${verdicts.get(id)?.fault}` : [],
  );
  if (unsound.length > 0) return refused(unsound);

  const hashes = new Map(tests.map(({ id, file }) => [id, hashText(judge.files.read(file) as string)]));
  for (const { id, hash, label } of asked) {
    const test = tests.find((each) => each.id === id);
    const untestable = given.untestable.find(({ criterion }) => criterion === id || criterion === label)?.reason;
    const entry: CriterionEntry = test
      ? { hash, test: { file: test.file, name: test.name, hash: hashes.get(id) as string }, red: verdicts.get(id)?.red }
      : { hash, untestable };
    evidence.criteria[id] = entry;
  }
  evidence.confirmedBy = undefined;
  if (corrected.length > 0) evidence.corrected = [...new Set([...(evidence.corrected ?? []), ...corrected])].sort();
  await judge.commit(
    await judge.git.patch(
      judge.head,
      replaced.map((path) => ({ path })),
    ),
    "Remove tests that were replaced",
  );
  await judge.save(`Record the tests of ${ids.join(", ")}`);
  const held_back = tests.map(({ id, heldBack }) => ({ id, hash: hashes.get(id), source: heldBack }));
  const notes = tests.map(
    ({ id }) => `${id}: ${verdicts.get(id)?.red ? "its test fails before the work" : "passes already"}`,
  );
  return completeWith({ passed: true, facts: "", held_back }, { notes, report: await judge.interimReport() });
}

export function firstLine(text: string): string {
  return (text.split("\n", 1)[0] as string).replace(/:$/, ".");
}

function readAuthorResult({ id, tests }: JudgeRedStep, { context }: JudgeContext): AuthorResult {
  const { data, error } = AUTHOR_RESULT.safeParse(toPlain(tests.evaluate(context.scope)));
  if (data) return data;
  throw new ProblemError({
    code: "judge.bad-setting",
    message: `The \`tests\` of step "${id}" do not have the shape that the judge reads.`,
    detail: z.prettifyError(error),
    next: "Give the author's step the `result` schema that the evidence workflow uses.",
  });
}

function readSubmissions(
  given: AuthorResult,
  asked: readonly JudgedCriterion[],
  judge: JudgeContext,
): { tests: Submission[]; faults: string[] } {
  const { evidence, files, rules } = judge;
  const kept = Object.entries(evidence.criteria).flatMap(([id, { test }]) =>
    test && !asked.some((each) => each.id === id) ? test : [],
  );
  const tests: Submission[] = [];
  const faults: string[] = [];
  for (const { id, label, kind } of asked) {
    const isIts = ({ criterion }: { criterion: string }): boolean => criterion === id || criterion === label;
    const [own] = given.tests.filter(isIts);
    if (given.tests.filter(isIts).length + given.untestable.filter(isIts).length !== 1) {
      faults.push(`Criterion ${id} needs exactly one entry, under either \`tests\` or \`untestable\`.`);
    } else if (own) {
      const test = {
        id,
        kind,
        file: pathInside(own.file) ?? "",
        name: own.name.trim(),
        heldBack: own.held_back,
        alreadyMet: own.already_met,
      };
      const source = files.read(test.file);
      const squeezed = (text: string): string => text.replace(/\s+/g, " ").trim();
      const fault =
        source === undefined || !rules.kinds.isTest(test.file)
          ? "is not a test file that you have written"
          : [...kept, ...tests].some(({ file, name }) => file === test.file || name === test.name)
            ? "shares its file or its name with another criterion's test"
            : squeezed(source) === squeezed(test.heldBack) &&
              "has a held-back version that is the same; give it other inputs";
      if (fault) faults.push(`The test of ${id} (${own.file}) ${fault}.`);
      tests.push(test);
    }
  }
  return { tests, faults };
}

/** An author may correct an older test, but emptying or skipping one would take it out of every later baseline. */
async function findLostTests(
  { testRunner, git, head, specStatus }: JudgeContext,
  start: string,
  changes: readonly FileChange[],
  files: readonly string[],
): Promise<string[]> {
  const fresh = changes.filter(({ path, before }) => !before && files.includes(path));
  const suiteOn = async (tree: string): Promise<TestRun> =>
    testRunner.runSuite(await prepareSuiteVersion(testRunner, specStatus, { commit: head, tree }));
  return findVanishedTests(await suiteOn(start), await suiteOn(await git.patch(head, reverseChanges(fresh)))).map(
    (name) => `The test "${name}" passed before, and is now skipped or missing. Correct it under the same name.`,
  );
}

function checkStubPath(path: string, { rules: { kinds } }: JudgeContext): string[] {
  const isProduct =
    /^[^.]/.test(path) &&
    !path.endsWith("/") &&
    !/\/\.git(\/|$)/i.test(path) &&
    !kinds.isTest(path) &&
    !kinds.isConfiguration(path) &&
    !isManifest(path);
  return isProduct ? [] : [`The stub "${path}" is not a file of the product's own code.`];
}

/** A test that passes now may still fail on the code from before the work that met its criterion. */
async function listVersionsToTest(
  { git, head, evidence }: JudgeContext,
  asked: readonly JudgedCriterion[],
  paths: readonly string[],
): Promise<CodeVersion[]> {
  const versions = [{ commit: head, tree: head }];
  for (const commit of new Set([...asked.flatMap(({ entry }) => entry?.red?.commit ?? []), evidence.base])) {
    if (await git.resolve(`${commit}^{commit}`)) versions.push(await withTestsOf(git, commit, head, paths));
  }
  return versions;
}
