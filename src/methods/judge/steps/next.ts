import type { Outcome } from "../../../engine/performer.js";
import { requirementContext, specContext, taskContext } from "../../specs/context.js";
import { listNames } from "../choice-words.js";
import { listTests } from "../green.js";
import { isSettled, type JudgedCriterion } from "../spec-status.js";
import { listCriteriaToTestFirst, planNextBatch, type WorkUnit } from "../work-plan.js";
import { describeWorkUnit } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { hashDesign, planDesignRevision, REVISE_FOR_DESIGN } from "./design-change.js";
import { completeWith, findLastTick, listOutputs, type RetryNote } from "./outputs.js";

/** Says what is to be done now, from the evidence file alone: `test`, `waive`, `build` or `done`. */
export async function planNext(judge: JudgeContext): Promise<Outcome> {
  const lessons = await reopenSetAsideTasks(judge);
  const { specStatus, scope, head, context, evidence } = judge;
  const revision = planDesignRevision(judge);
  const batch = revision ? [revision] : planNextBatch({ ...specStatus, evidence }, scope);
  const mark = { commit: head, commits: context.run.state.commits.length };
  const plan = (action: string, criteria: readonly JudgedCriterion[], more: object = {}): Outcome =>
    completeWith({
      action,
      mark,
      lessons,
      batch,
      design: hashDesign(judge),
      criteria: criteria.map(({ id }) => id),
      names: listNames(criteria.filter((each) => !isSettled(each))),
      list: criteria.map(describeCriterion).join("\n"),
      ...more,
    });
  if (batch.length === 0) return plan("done", []);

  const needed = listCriteriaToTestFirst(batch, specStatus, scope);
  const heldBack = judge.heldBack();
  // Held-back tests stay in the run that wrote them, so a later run needs its own.
  const untested = needed.filter(
    (each) =>
      (!isSettled(each) && each.state !== "untestable" && !heldBack.has(each.id)) ||
      each.state === "stale" ||
      each.state === "untested",
  );
  if (untested[0]) {
    const own = untested.filter(({ requirement }) => specStatus.bug || requirement === untested[0]?.requirement);
    return plan("test", own, { context: requirementContext(specStatus.spec, untested[0].requirement) });
  }
  const untestable = needed.filter(({ state }) => state === "untestable");
  if (untestable.length > 0) return plan("waive", untestable);

  const notes = revision ? [{ task: revision.id, text: REVISE_FOR_DESIGN }, ...lessons] : lessons;
  const tasks = scope.check ? [] : batch.map((unit) => buildTaskBrief(unit, batch, judge, notes));
  return plan("build", needed, { confirm: specStatus.bug === "confirm", tasks });
}

/** A request for changes that comes back to this step has the set-aside tasks tried again, and not their accepted neighbours. */
async function reopenSetAsideTasks(judge: JudgeContext): Promise<RetryNote[]> {
  const { evidence, context } = judge;
  const requests = context.run.state.feedback.get(context.visit.path) ?? [];
  const tick = findLastTick(context.run.state);
  if (requests.length === 0 || !tick) return [];
  const { lessons } = tick;
  for (const entry of lessons.flatMap(({ task }) => evidence.tasks[task] ?? [])) entry.run = undefined;
  await judge.save("Record a request for changes");
  const said = requests.map(({ by, text }) => `${by.join(", ")} said: ${text}`);
  return lessons.map(({ task, text }) => ({ task, text: [text, ...said].join("\n\n") }));
}

function describeCriterion({ id, label, text, state, entry }: JudgedCriterion): string {
  const remarks = [
    entry?.test && `Test: \`${entry.test.name}\` in \`${entry.test.file}\``,
    state === "stale" && "The criterion or its test has changed since",
    entry?.retest && `To be written again: ${entry.retest}`,
    state === "untestable" && `No test, because: ${entry?.untestable}`,
  ];
  const lines = [
    `- ${id}${label ? ` (${label})` : ""}: ${text}`,
    ...remarks.flatMap((remark) => (remark ? `  - ${remark}` : [])),
  ];
  return lines.map((line) => line.replace(/(?<!\s)\s*\n\s*/g, " ")).join("\n");
}

/** Side by side, a criterion that two tasks cite can be judged only once their work is merged. */
export function listOwnDueCriteria(unit: WorkUnit, batch: readonly WorkUnit[]): string[] {
  return unit.due.filter((id) => !batch.some((other) => other.id !== unit.id && other.cites.includes(id)));
}

function buildTaskBrief(
  unit: WorkUnit,
  batch: readonly WorkUnit[],
  judge: JudgeContext,
  fresh: readonly RetryNote[],
): object {
  const { specStatus, context } = judge;
  const own = (lessons: readonly RetryNote[] = []): string[] =>
    lessons.flatMap(({ task, text }) => (task === unit.id ? text : []));
  const listNotes = (type: "judge-tick" | "judge-decision" | "judge-next"): string[] =>
    listOutputs(context.run.state, type).flatMap(({ lessons }) => own(lessons));
  const task = specStatus.tasks.get(unit.id);
  const due = listOwnDueCriteria(unit, batch);
  const listed = (ids: readonly string[]): string =>
    listTests(specStatus, ids)
      .map(({ id }) => describeCriterion(specStatus.criteria.get(id) as JudgedCriterion))
      .join("\n");
  return {
    id: unit.id,
    name: describeWorkUnit(judge, unit.id),
    title: task ? `${task.id} ${task.title}` : describeWorkUnit(judge, unit.id),
    context: task ? taskContext(specStatus.spec, task) : specContext(specStatus.spec),
    due: listed(due),
    later: listed(unit.cites.filter((id) => !due.includes(id))),
    facts: [
      ...listNotes("judge-tick").slice(-1),
      ...listNotes("judge-decision"),
      ...listNotes("judge-next"),
      ...own(fresh),
    ].join("\n\n"),
  };
}
