import type { Outcome } from "../../../engine/performer.js";
import { enclosingItems } from "../../../engine/state.js";
import { ProblemError } from "../../../problem.js";
import type { FileChange } from "../../../runtime/git/git.js";
import { describeViolation, findBuilderViolations, type Violation } from "../audit.js";
import { listTestFiles } from "../evidence-file.js";
import { checkGreen, type GreenVerdict } from "../green.js";
import type { JudgeGreenStep } from "../step-types.js";
import { type Attempt, findAttemptSince, listBuilderGoTests, setAside, undoViolations } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { listOwnDueCriteria } from "./next.js";
import { completeWith, getLatestOutput } from "./outputs.js";
import { firstLine } from "./red.js";

/** Judges one attempt at one task. It writes no evidence: `judge-tick` does, for the work as it is merged. */
export async function judgeAttempt(step: JudgeGreenStep, judge: JudgeContext): Promise<Outcome> {
  const { run, scope, visit } = judge.context;
  const { mark, batch } = getLatestOutput(run.state, "judge-next");
  const task = step.task.render(scope);
  const unit = batch.find(({ id }) => id === task);
  if (!unit) {
    const message = `Step "${step.id}" names the task "${task}", which the last \`judge-next\` step did not hand out.`;
    throw new ProblemError({ code: "judge.bad-setting", message, next: "Use the `id` of one of that step's `tasks`." });
  }
  const isAlone = batch.length === 1;
  const attempt = await findAttemptSince(
    judge,
    mark,
    isAlone ? "" : enclosingItems(run.state, visit.path).at(-1)?.item,
  );
  const { faults, flaky, notes } = await auditAndTest(judge, attempt, listOwnDueCriteria(unit, batch), isAlone);
  const passed = faults.length === 0;
  // Another attempt at a flaky test could pass by luck.
  const again = !passed && flaky.length === 0 && !step.last?.test(scope);
  const set_aside = passed || again ? undefined : await setAside(judge, attempt, task);
  const facts = faults.join("\n\n");
  return completeWith(
    { task, passed, again, facts, retry: again ? facts : "", flaky, set_aside },
    { notes: [...faults.map(firstLine), ...notes], ...(!passed && { unmet: true }) },
  );
}

/** `spec-plan-build` lets its Builder correct the spec, which people then approve again. */
export async function findLaterViolations(judge: JudgeContext, changes: readonly FileChange[]): Promise<Violation[]> {
  const { format, folder } = judge.specStatus.spec;
  return findAttemptViolations(
    judge,
    changes.filter(({ path }) => format !== "towpath" || !path.startsWith(`${folder}/`)),
  );
}

async function findAttemptViolations(
  { git, rules, evidence, settings }: JudgeContext,
  changes: readonly FileChange[],
): Promise<Violation[]> {
  if (changes.length === 0) return [];
  const known = await Promise.all([evidence.base, settings.commit].map((commit) => git.resolve(`${commit}^{commit}`)));
  const original = await Promise.all(known.flatMap((commit) => (commit ? git.files(commit) : [])));
  return findBuilderViolations(changes, rules, new Map(original.flatMap((files) => [...files])));
}

/** Undoes what the Builder may not change, which fails the attempt. Otherwise the tests decide. */
export async function auditAndTest(
  judge: JudgeContext,
  attempt: Attempt,
  due: readonly string[],
  whole: boolean,
): Promise<GreenVerdict> {
  const violations = await findAttemptViolations(judge, attempt.changes);
  await undoViolations(judge, violations);
  if (violations.length > 0) return { faults: violations.map(describeViolation), flaky: [], notes: [] };
  return testAttempt(judge, attempt, due, whole);
}

export async function testAttempt(
  judge: JudgeContext,
  { changes }: Attempt,
  due: readonly string[],
  whole: boolean,
): Promise<GreenVerdict> {
  const { testRunner, specStatus, rules, head, settings } = judge;
  return checkGreen({
    testRunner,
    specStatus,
    kinds: rules.kinds,
    commit: head,
    changes,
    due,
    heldBack: judge.heldBack(),
    repeats: settings.repeats,
    others: [...listTestFiles(specStatus.evidence), ...(await listBuilderGoTests(judge))],
    whole,
  });
}
