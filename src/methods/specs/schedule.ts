import type { Spec, SpecTask } from "./model.js";
import { parentId } from "./tasks.js";

export interface Schedule {
  /** The tasks that get an attempt, ticked ones included. Those of one run may go side by side. */
  runs: string[][];
  /** By task: the criteria that it or a parent that it closes cites. A bug's Current statements are left out. */
  cites: Map<string, string[]>;
  /** By criterion: the last task to cite it, an open task if there is one. Criteria that no task cites are missing. */
  dueAt: Map<string, string>;
  /** Tasks that wait for each other, or for such tasks. They are in no run. */
  stuck: string[];
}

type TaskGroups = Pick<Spec, "format" | "tasks" | "waves" | "criteria">;

const byNumber = new Intl.Collator("en", { numeric: true }).compare;

export function schedule(spec: TaskGroups, parallel: boolean): Schedule {
  const byId = new Map(spec.tasks.map((task) => [task.id, task]));
  const lineOf = (task: SpecTask | undefined): SpecTask[] =>
    task ? [task, ...lineOf(byId.get(task.parent ?? ""))] : [];
  const leaves = [...byId.values()].filter(
    (task) => task.required && !task.children.some((id) => byId.get(id)?.required),
  );
  // Spec Kit's ids are serial numbers: a task added to an early phase gets a late one.
  if (spec.format !== "speckit") leaves.sort((a, b) => byNumber(a.id, b.id));
  const below = new Map<string, SpecTask[]>();
  for (const leaf of leaves) for (const { id } of lineOf(leaf)) append(below, id, leaf);

  const needs = (task: SpecTask): SpecTask[] => {
    const line = lineOf(task);
    const ids = line.flatMap(({ dependsOn }) => dependsOn).filter((id) => !line.some((each) => each.id === id));
    return ids.flatMap((id) => below.get(id) ?? []);
  };
  const grouped =
    spec.waves.length > 0 ? groupByWaves(leaves, spec.waves, below) : groupByMarks(leaves, spec.format === "speckit");
  const ordered = orderByDependencies(parallel ? grouped : leaves.map((task) => [task]), needs);
  const runs = parallel ? ordered : ordered.flat().map((task) => [task]);
  const order = runs.flat();

  const closer = new Map(order.flatMap((task) => lineOf(task).map((each): [SpecTask, SpecTask] => [each, task])));
  const current = new Set(spec.criteria.filter(({ kind }) => kind === "current").map(({ id }) => id));
  const cites = new Map<string, string[]>();
  const dueAt = new Map<string, string>();
  for (const task of order) {
    const ids = lineOf(task).flatMap((each) => (closer.get(each) === task ? each.cites : []));
    cites.set(
      task.id,
      [...new Set(ids)].filter((id) => !current.has(id)),
    );
    for (const id of cites.get(task.id) ?? []) {
      if (!task.done || byId.get(dueAt.get(id) ?? "")?.done !== false) dueAt.set(id, task.id);
    }
  }
  const stuck = leaves.map(({ id }) => id).filter((id) => !cites.has(id));
  return { runs: runs.map((run) => run.map(({ id }) => id)), cites, dueAt, stuck };
}

/** The open parents that have no open required sub-task left once these tasks are ticked, innermost first. */
export function findParentsClosedBy(tasks: readonly SpecTask[], ticked: readonly string[]): SpecTask[] {
  const closed = new Set([...ticked, ...tasks.filter((task) => task.done || !task.required).map(({ id }) => id)]);
  const required = new Set(tasks.filter((task) => task.required).map(({ id }) => id));
  const parents = tasks.filter((task) => !closed.has(task.id) && task.children.some((id) => required.has(id)));
  return parents
    .sort((a, b) => b.id.length - a.id.length)
    .filter((parent) => parent.children.every((id) => closed.has(id)) && closed.add(parent.id));
}

function groupByMarks(leaves: readonly SpecTask[], isSpecKit: boolean): SpecTask[][] {
  const runs: SpecTask[][] = [];
  let files = new Set<string>();
  for (const task of leaves) {
    const last = runs.at(-1)?.at(-1);
    const isSibling = last && (isSpecKit ? last.block === task.block : parentId(last.id) === parentId(task.id));
    const sharesFile = isSpecKit && task.files.some((file) => files.has(file));
    if (!(task.parallel && last?.parallel && isSibling) || sharesFile) {
      runs.push([]);
      files = new Set();
    }
    runs.at(-1)?.push(task);
    for (const file of task.files) if (!file.endsWith("/")) files.add(file);
  }
  return runs;
}

/** Kiro leaves checkpoints out of its waves. Such a task runs alone, once every task numbered before it has run. */
function groupByWaves(
  leaves: readonly SpecTask[],
  waves: readonly string[][],
  below: Map<string, SpecTask[]>,
): SpecTask[][] {
  const listed = new Set(waves.flat());
  const placed = new Map<SpecTask, number>();
  const runs: SpecTask[][] = [];
  for (const wave of waves) {
    const start = runs.length;
    for (const id of wave) {
      const own = (below.get(id) ?? []).filter((task) => !placed.has(task) && (task.id === id || !listed.has(task.id)));
      // A parent's sub-tasks keep their order.
      for (const [step, task] of own.entries()) {
        if (start + step === runs.length) runs.push([]);
        runs[start + step]?.push(task);
        placed.set(task, start + step);
      }
    }
  }
  const after = new Map<number, SpecTask[]>();
  let latest = -1;
  for (const task of leaves) {
    latest = Math.max(latest, placed.get(task) ?? -1);
    if (!placed.has(task)) append(after, latest, task);
  }
  const alone = (index: number): SpecTask[][] => (after.get(index) ?? []).map((task) => [task]);
  return [...alone(-1), ...runs.flatMap((run, index) => [run, ...alone(index)])];
}

/** Holds each task back until the tasks that it needs have run. */
function orderByDependencies(runs: readonly SpecTask[][], needs: (task: SpecTask) => SpecTask[]): SpecTask[][] {
  const ordered: SpecTask[][] = [];
  const finished = new Set<SpecTask>();
  const waiting = new Map<SpecTask, SpecTask[]>();
  const unmet = new Map<SpecTask, number>();
  const runOf = new Map<SpecTask, readonly SpecTask[]>();
  for (const run of runs) {
    for (const task of run) {
      const open = new Set(needs(task).filter((need) => !finished.has(need)));
      for (const need of open) append(waiting, need, task);
      unmet.set(task, open.size);
      runOf.set(task, run);
    }
    const queue = [run.filter((task) => unmet.get(task) === 0)];
    for (const ready of queue) {
      if (ready.length > 0) ordered.push(ready);
      const freed = new Map<unknown, SpecTask[]>();
      for (const task of ready) {
        finished.add(task);
        for (const next of waiting.get(task) ?? []) {
          unmet.set(next, (unmet.get(next) ?? 0) - 1);
          if (unmet.get(next) === 0) append(freed, runOf.get(next), next);
        }
      }
      queue.push(...freed.values());
    }
  }
  return ordered;
}

function append<Key>(lists: Map<Key, SpecTask[]>, key: Key, task: SpecTask): void {
  const list = lists.get(key);
  if (list) list.push(task);
  else lists.set(key, [task]);
}
