import type { Outcome } from "../../../engine/performer.js";
import { enclosingItems } from "../../../engine/state.js";
import { ProblemError, problemOf } from "../../../problem.js";
import type { FileChange } from "../../../runtime/git/git.js";
import { builderOffences, describeOffence, type Offence } from "../audit.js";
import { testFilesOf } from "../evidence-file.js";
import { isManifest } from "../file-kinds.js";
import { type GreenVerdict, showGreen } from "../green.js";
import type { JudgeGreenStep } from "../step-types.js";
import { type Attempt, attemptSince, buildersGoTests, setAside, undoOffences } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { ownDue } from "./next.js";
import { finished, latestOutput } from "./outputs.js";
import { firstLine } from "./red.js";

/** Judges one attempt at one task. It writes no evidence: `judge-tick` does, for the work as it is merged. */
export async function judgeAttempt(step: JudgeGreenStep, judge: JudgeContext): Promise<Outcome> {
  const { run, scope, visit } = judge.context;
  const { mark, batch } = latestOutput(run.state, "judge-next");
  const task = step.task.render(scope);
  const unit = batch.find(({ id }) => id === task);
  if (!unit) {
    const message = `Step "${step.id}" names the task "${task}", which the last \`judge-next\` step did not hand out.`;
    throw new ProblemError({ code: "judge.bad-setting", message, next: "Use the `id` of one of that step's `tasks`." });
  }
  const isAlone = batch.length === 1;
  const attempt = await attemptSince(judge, mark, isAlone ? "" : enclosingItems(run.state, visit.path).at(-1)?.item);
  const { faults, flaky, notes } = await verdictOn(judge, attempt, ownDue(unit, batch), isAlone);
  const passed = faults.length === 0;
  // Another attempt at a flaky test could pass by luck.
  const again = !passed && flaky.length === 0 && !step.last?.test(scope);
  const set_aside = passed || again ? undefined : await setAside(judge, attempt, task);
  const facts = faults.join("\n\n");
  return finished(
    { task, passed, again, facts, retry: again ? facts : "", flaky, set_aside },
    { notes: [...faults.map(firstLine), ...notes], ...(!passed && { unmet: true }) },
  );
}

/** `spec-plan-build` lets its Builder correct the spec, which people then approve again. */
export async function laterOffencesIn(judge: JudgeContext, changes: readonly FileChange[]): Promise<Offence[]> {
  const { format, folder } = judge.standing.spec;
  return offencesIn(
    judge,
    changes.filter(({ path }) => format !== "towpath" || !path.startsWith(`${folder}/`)),
  );
}

async function offencesIn(
  { git, rules, evidence, settings }: JudgeContext,
  changes: readonly FileChange[],
): Promise<Offence[]> {
  if (changes.length === 0) return [];
  const known = await Promise.all([evidence.base, settings.commit].map((commit) => git.resolve(`${commit}^{commit}`)));
  const original = await Promise.all(known.flatMap((commit) => (commit ? git.files(commit) : [])));
  return builderOffences(changes, rules, new Map(original.flatMap((files) => [...files])));
}

/** Undoes what the Builder may not change, which fails the attempt. Otherwise the tests decide. */
export async function verdictOn(
  judge: JudgeContext,
  attempt: Attempt,
  due: readonly string[],
  whole: boolean,
): Promise<GreenVerdict> {
  const offences = await offencesIn(judge, attempt.changes);
  await undoOffences(judge, offences);
  if (offences.length > 0) return { faults: offences.map(describeOffence), flaky: [], notes: [] };
  try {
    return await testVerdict(judge, attempt, due, whole);
  } catch (error) {
    const { code, message, detail } = problemOf(error);
    if (code !== "setup.failed" || !attempt.changes.some(({ path }) => isManifest(path))) throw error;
    return {
      faults: [`With the changed dependencies, set-up fails. ${message}\n${detail ?? ""}`],
      flaky: [],
      notes: [],
    };
  }
}

export async function testVerdict(
  judge: JudgeContext,
  { changes }: Attempt,
  due: readonly string[],
  whole: boolean,
): Promise<GreenVerdict> {
  const { examiner, standing, rules, head, settings } = judge;
  return showGreen({
    examiner,
    standing,
    kinds: rules.kinds,
    commit: head,
    changes,
    due,
    heldBack: judge.heldBack(),
    repeats: settings.repeats,
    others: [...testFilesOf(standing.evidence), ...(await buildersGoTests(judge))],
    whole,
  });
}
