import * as z from "zod/mini";
import type { Outcome, VisitContext } from "../../../engine/performer.js";
import { ProblemError, problemOf } from "../../../problem.js";
import type { Git } from "../../../runtime/git/git.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { StepHost, StepRunner } from "../../../steps/host.js";
import { isMapping, toPlain } from "../../../workflow/value.js";
import { commitFiles } from "../../specs/commit-files.js";
import { chooseSpec, findMentionedSpecs, findSpecs } from "../../specs/find-specs.js";
import { folderFiles } from "../../specs/folder-files.js";
import type { SpecLocation } from "../../specs/model.js";
import { readSpec, requireRunnable } from "../../specs/read-spec.js";
import type { SpecFiles } from "../../specs/spec-files.js";
import { describeViolation } from "../audit.js";
import { listSpecBranches } from "../branch-name.js";
import { prepareSuiteVersion } from "../green.js";
import type { JudgeSpecStep } from "../step-types.js";
import { selectTasks } from "../work-plan.js";
import { findUnjudgedChanges, undoViolations } from "./attempt.js";
import { type JudgeContext, withJudgeContext } from "./context.js";
import { findLaterViolations } from "./green.js";
import { completeWith, type JudgeSettings } from "./outputs.js";

const MAX_PARALLEL = 16;
const MAX_OPTIONS = 26;

const text = z._default(
  z.pipe(
    z.coerce.string(),
    z.transform((given) => given.trim()),
  ),
  "",
);
const atLeast = (least: number, otherwise: number): z.ZodMiniType<number> =>
  z._default(z.int("must be a whole number").check(z.minimum(least, `must be at least ${least}`)), otherwise);
/** A list, or one text with spaces between, as an input has it. */
const globs = z._default(
  z.union(
    [
      z.array(z.string()),
      z.pipe(
        z.string(),
        z.transform((given) => given.split(/\s+/).filter(Boolean)),
      ),
    ],
    "must be globs",
  ),
  [],
);
const flag = z._default(z.boolean("must be true or false"), false);
const RUNNERS = ["auto", "jest", "vitest", "node", "pytest", "go", "junit"];

const keys = z.object({
  feature: text,
  bug: flag,
  task: text,
  parallel: atLeast(1, 1),
  check: flag,
  runner: z._default(z.enum(RUNNERS, `must be one of ${RUNNERS.join(", ")}`), "auto"),
  repeats: atLeast(2, 2),
  timeout: atLeast(1, 1800),
  test_paths: globs,
  protect: globs,
});

export const runJudgeSpec: StepRunner<JudgeSpecStep> = async (step, context, host) => {
  const { feature, bug, test_paths, parallel, ...given } = readSettings(step, context);
  const files = host.ownBranch ? folderFiles(host.rulesFolder) : await readFilesAtHead(host);
  const place = chooseSpecOrAsk(bug && !feature ? findBugfixSpecs(files) : findSpecs(files), feature, context);
  if ("kind" in place) return place;
  const spec = requireRunnable(readSpec(files, place));
  const carry = [...context.run.state.lastWork.values()].flatMap(({ changed }) => changed);
  await host.ownBranch?.({ names: await listSpecBranches(place), needs: place, carry });

  const { git, head } = (await host.workspace()) as WorkTree;
  const commit = head as string;
  const base = spec.tasks.some(({ done }) => done) ? await findCommitBeforeSpec(git, commit, place) : commit;
  const settings: JudgeSettings = {
    ...place,
    ...given,
    tests: test_paths,
    parallel: Math.min(parallel, MAX_PARALLEL),
    commit,
    base,
  };
  const open = async (judge: JudgeContext): Promise<Outcome> => {
    selectTasks(judge.specStatus, judge.scope);
    const violations = await findLaterViolations(judge, await findUnjudgedChanges(git, commit, place.folder));
    await undoViolations(judge, violations);
    await requireReport(judge);
    await reopenSkippedTasks(judge);
    const notes = [...spec.warnings.map(({ message }) => message), ...violations.map(describeViolation)];
    return completeWith({ ...settings, format: spec.format }, { notes });
  };
  return withJudgeContext(context, host, open, settings);
};

/** A run that goes back to its spec tries again what it had given up on, as a new run would. */
async function reopenSkippedTasks(judge: JudgeContext): Promise<void> {
  const skipped = Object.values(judge.evidence.tasks).filter(({ run }) => run === judge.scope.runId);
  for (const entry of skipped) entry.run = undefined;
  if (skipped.length > 0) await judge.save("Take up the skipped work again");
}

function readSettings({ id, fields }: JudgeSpecStep, { scope }: VisitContext): z.infer<typeof keys> {
  const values = [...fields].map(([key, field]) => [key, toPlain(field.evaluate(scope)) ?? undefined]);
  const { data, error } = keys.safeParse(Object.fromEntries(values));
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => `\`${path.join(".")}\` ${message}`);
  throw new ProblemError({
    code: "judge.bad-setting",
    message: `In step "${id}", ${faults.join("; ")}.`,
    next: "Give a value that fits.",
  });
}

async function readFilesAtHead(host: StepHost): Promise<SpecFiles> {
  const { git, head } = (await host.workspace()) as WorkTree;
  return commitFiles(git, head as string);
}

function findBugfixSpecs(files: SpecFiles): SpecLocation[] {
  const places = findSpecs(files).filter(({ file }) => /\/bugfix\.md$/i.test(file));
  if (places.length > 0) return places;
  throw new ProblemError({
    code: "spec.no-bugfix",
    message: "This is a bug, and there is no bugfix spec to judge its fix by.",
    next: "Commit .kiro/specs/<name>/bugfix.md, with the Current, Expected and Unchanged behavior as numbered statements.",
  });
}

function chooseSpecOrAsk(
  places: readonly SpecLocation[],
  feature: string,
  { visit, scope }: VisitContext,
): SpecLocation | Outcome {
  const answer = visit.exchanges?.at(-1)?.answer;
  const issue = scope.roots.get("issue");
  const mentioned = isMapping(issue) ? findMentionedSpecs(places, String(issue.get("text"))) : [];
  try {
    return chooseSpec(places, feature || (answer ?? (mentioned.length === 1 ? mentioned[0]?.folder : undefined)));
  } catch (error) {
    const problem = problemOf(error);
    if (feature || places.length === 0) throw error;
    const folders = places.map(({ folder }) => folder);
    const fits = folders.length <= MAX_OPTIONS;
    const text = `${problem.message} Which one should be worked on?${fits ? "" : " Give its name."}`;
    return { kind: "waiting", request: { kind: "questions", questions: [{ text, options: fits ? folders : [] }] } };
  }
}

/** Where tasks are ticked already, the code without them is the code from before the spec was committed. */
async function findCommitBeforeSpec(git: Git, head: string, { file }: SpecLocation): Promise<string> {
  const added = (await git.line(["log", "--follow", "--diff-filter=A", "--format=%H", head, "--", file]))
    .split("\n")
    .at(-1);
  return (added && ((await git.resolve(`${added}^`)) ?? added)) || head;
}

/** Before any agent is paid. The run is also the first task's baseline. */
async function requireReport({ testRunner, specStatus, head, host }: JudgeContext): Promise<void> {
  const { cases, tail } = await testRunner.runSuite(
    await prepareSuiteVersion(testRunner, specStatus, { commit: head, tree: head }),
  );
  if (cases) return;
  throw new ProblemError({
    code: "judge.no-report",
    message: `The test command \`${host.config.test}\` left no report that the judge can read.`,
    detail: tail,
    next: "It must work in a fresh checkout, after the configuration's `setup`, and end with the test runner.",
  });
}
