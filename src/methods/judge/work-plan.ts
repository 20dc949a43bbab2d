import { ProblemError } from "../../problem.js";
import { schedule } from "../specs/schedule.js";
import {
  type CriterionState,
  isSettled,
  type JudgedCriterion,
  type JudgedTask,
  type SpecStatus,
  TASK_LABEL_WORDS,
  WHOLE_SPEC,
} from "./spec-status.js";

/** What one run was asked to do. */
export interface JudgeScope {
  runId: string;
  /** A task with its sub-tasks; empty for the whole spec. */
  task: string;
  parallel: number;
  /** Judge the ticks that have no evidence, and build nothing. */
  check: boolean;
}

/** The work of one Builder: a task, or the whole of what is left. */
export interface WorkUnit {
  id: string;
  cites: string[];
  /** The criteria that must be green once its batch is done. */
  due: string[];
}

export function selectTasks({ spec, tasks, bug }: SpecStatus, { task }: JudgeScope): JudgedTask[] {
  const leaves = schedule(spec, false)
    .runs.flat()
    .map((id) => tasks.get(id) as JudgedTask);
  const named = task.replace(/\.$/, "").toLowerCase();
  const chosen = leaves.filter(({ id }) => !named || `${id.toLowerCase()}.`.startsWith(`${named}.`));
  if (!named || (chosen.length > 0 && !bug)) return chosen;
  const isKnown = [...tasks.keys()].some((id) => id.toLowerCase() === named);
  throw new ProblemError({
    code: "judge.no-such-task",
    message: bug
      ? "A bug is fixed as a whole, not task by task."
      : isKnown
        ? `Task ${task} is optional or withdrawn, and such tasks are left alone.`
        : `${spec.folder} has no task ${task}.`,
    next: bug ? "Leave the task out." : "Name a required task. `towpath inspect` lists them.",
  });
}

/** The units to work on next, side by side if there are several. None when the run has done what it can. */
export function planNextBatch(specStatus: SpecStatus, scope: JudgeScope): WorkUnit[] {
  const { spec, evidence, tasks, bug } = specStatus;
  const isLeft = (id: string): boolean => evidence.tasks[id]?.run !== scope.runId;
  const { runs, cites } = schedule(spec, scope.parallel > 1);
  const wanted = new Set(
    selectTasks(specStatus, scope)
      .filter((task) => !bug && isLeft(task.id) && needsWork(task, scope, evidence.tasks[task.id]?.state))
      .map(({ id }) => id),
  );
  const run = runs.find((ids) => ids.some((id) => wanted.has(id)))?.filter((id) => wanted.has(id));
  if (!run) return isLeft(WHOLE_SPEC) && !scope.task && !scope.check ? planRemainingWork(specStatus) : [];

  const batch = run.slice(0, run.some((id) => evidence.tasks[id]?.state === "alone") ? 1 : scope.parallel);
  const order = runs.flat();
  const later = order.slice(order.indexOf(batch[0] as string)).filter((id) => !batch.includes(id));
  const notYet = new Set(later.filter((id) => isOpen(tasks.get(id))).flatMap((id) => cites.get(id) ?? []));
  return batch.map((id) => {
    const own = cites.get(id) ?? [];
    return { id, cites: own, due: own.filter((criterion) => !notYet.has(criterion)) };
  });
}

function isOpen(task: JudgedTask | undefined): boolean {
  return task?.label === "open" || task?.label === "set_aside";
}

function needsWork(task: JudgedTask, { check }: JudgeScope, state: string | undefined): boolean {
  if (check) return task.label === "ticked_without_evidence" && state !== "waiting";
  return isOpen(task) || task.label === "stale";
}

/** A bug, a spec without tasks, or the tested criteria that no open task would turn green. */
function planRemainingWork({ spec, criteria, tasks, bug }: SpecStatus): WorkUnit[] {
  if (bug === "verified" || bug === "waived") return [];
  const promised = new Set([...tasks.values()].filter(isOpen).flatMap(({ restsOn }) => restsOn));
  const awaited = new Set([...tasks.values()].flatMap(({ label, restsOn }) => (label === "waiting" ? restsOn : [])));
  const isWhole = bug !== undefined || spec.tasks.length === 0;
  const isOrphan = ({ id, entry, state }: JudgedCriterion): boolean =>
    entry !== undefined && !promised.has(id) && (state !== "passing" || awaited.has(id));
  const ids = [...criteria.values()]
    .filter((each) => bug || (!isSettled(each) && (isWhole || isOrphan(each))))
    .map(({ id }) => id);
  return ids.length > 0 ? [{ id: WHOLE_SPEC, cites: ids, due: ids }] : [];
}

/** The criteria that must have a test or a waiver before a batch: all those of each requirement that it touches. */
export function listCriteriaToTestFirst(
  batch: readonly WorkUnit[],
  { criteria }: SpecStatus,
  { check }: JudgeScope,
): JudgedCriterion[] {
  const cited = new Set(batch.flatMap(({ cites }) => cites));
  const requirements = new Set([...cited].map((id) => criteria.get(id)?.requirement));
  return [...criteria.values()].filter(({ id, requirement }) =>
    check ? cited.has(id) : requirements.has(requirement),
  );
}

/** What keeps a run from passing, each as a sentence. */
export function listUnfinishedWork(specStatus: SpecStatus, scope: JudgeScope): string[] {
  const { bug, evidence, criteria } = specStatus;
  if (bug) return bug === "verified" || bug === "waived" ? [] : ["The bug's fix is not verified."];
  const tasks = selectTasks(specStatus, scope).filter((task) =>
    scope.check ? task.done && evidence.tasks[task.id]?.state === "set_aside" : needsWork(task, scope, undefined),
  );
  const left = scope.task || scope.check ? [] : (planRemainingWork(specStatus)[0]?.due ?? []);
  return [
    ...tasks.map(({ id, label }) => `Task ${id} is ${TASK_LABEL_WORDS[label]}.`),
    ...left.map((id) => `Criterion ${id} is ${describeState(criteria.get(id)?.state)}.`),
  ];
}

function describeState(state: CriterionState = "untested"): string {
  if (state === "stale") return "out of date";
  return state === "red" ? "still failing its test" : state;
}
