import type { Spec, SpecTask } from "../specs/model.js";
import { schedule } from "../specs/schedule.js";

export interface Batch {
  /** One list of tasks for each agent. There are several only when they may work side by side. */
  assignments: SpecTask[][];
  open: SpecTask[];
  /** How many of the open tasks can be done beside another. */
  sideBySide: number;
}

/** The work that is due: a run of `[P]` tasks, or the next phase's tasks up to such a run, with later phases that fit. */
export function planAssignments(spec: Spec, parallel: boolean, perAgent: number): Batch {
  const byId = new Map(spec.tasks.map((task) => [task.id, task]));
  const core = findCorePhases(spec.tasks);
  const runs = schedule(spec, parallel)
    .runs.map((run) => run.map((id) => byId.get(id) as SpecTask).filter(({ done }) => !done))
    .flatMap((run) => (run.some(({ phase }) => core.has(phase)) ? run.map((task) => [task]) : [run]))
    .filter((run) => run.length > 0);
  const counts = { open: runs.flat(), sideBySide: runs.filter((run) => run.length > 1).flat().length };
  const [first] = runs;
  if (!first || first.length > 1) return { ...counts, assignments: first?.map((task) => [task]) ?? [] };
  const nextRun = runs.findIndex((run) => run.length > 1);
  const tasks = runs.slice(0, nextRun < 0 ? undefined : nextRun).flat();
  const phaseEnds = tasks.flatMap(({ phase }, index) => (tasks[index + 1]?.phase === phase ? [] : index + 1));
  // Without a limit nothing says which phases are small.
  const fitting = Number.isFinite(perAgent) ? phaseEnds.findLast((end) => end <= perAgent) : phaseEnds[0];
  return { ...counts, assignments: [tasks.slice(0, fitting ?? perAgent)] };
}

/** The phases that all later work stands on: those before the first user story, which is true in any language. */
function findCorePhases(tasks: readonly SpecTask[]): Set<string | null> {
  const phases = [...new Set(tasks.map(({ phase }) => phase))];
  const story = tasks.find(({ stories }) => stories.length > 0);
  if (story) return new Set(phases.slice(0, phases.indexOf(story.phase)));
  return new Set(phases.filter((phase) => /\b(set-?up|foundation)/i.test(phase ?? "")));
}
