import * as z from "zod";
import { completed, type VisitContext } from "../../engine/performer.js";
import type { StepRunner } from "../../steps/host.js";
import { inWorkspace, openWorkspace } from "../../steps/in-workspace.js";
import { folderFiles } from "../specs/folder-files.js";
import type { SpecTask } from "../specs/model.js";
import { planAssignments } from "./batches.js";
import { readFeatureWithTasks } from "./feature.js";
import { agentsSince, clearTicks, lastOutputs } from "./foreign-ticks.js";
import { parseKeyValue, toOutput } from "./step-data.js";
import type { NextTasksStep } from "./step-types.js";
import { presentFiles } from "./tested-tree.js";

export const runNextTasks: StepRunner<NextTasksStep> = (step, context, host) =>
  inWorkspace(step, context, host, async ({ program: { folder } }) => {
    clearPlannersTicks(folder, context);
    const spec = readFeatureWithTasks(folder, context);
    const limit = step.perAgent?.evaluate(context.scope);
    const perAgent =
      limit === undefined
        ? Infinity
        : parseKeyValue(z.int().positive(), limit, "per_agent", "a whole number of at least 1", context);
    const { assignments, open, sideBySide } = planAssignments(
      spec,
      step.parallel?.test(context.scope) ?? false,
      perAgent,
    );
    const idsOf = (items: readonly { id: string }[]): string[] => items.map(({ id }) => id);
    const workspace = await openWorkspace(host, context.isolation);
    const files = step.snapshot && !workspace.commits ? await presentFiles(workspace) : undefined;
    return completed(
      toOutput({
        assignments: assignments.map((tasks) => ({ ids: idsOf(tasks), text: tasks.map(asWritten).join("\n") })),
        phase: assignments[0]?.[0]?.phase ?? null,
        open: open.length,
        side_by_side: sideBySide,
        unticked: idsOf(spec.tasks.filter(({ done }) => !done)),
        ticked: idsOf(spec.tasks.filter(({ done }) => done)),
        ...(files && { files: files.commit }),
        ...(step.snapshot && {
          snapshot: folderFiles(folder).read(spec.tasksFile) ?? "",
          ids: idsOf(spec.tasks),
          requirements: idsOf(spec.statements.length > 0 ? spec.statements : spec.criteria),
        }),
      }),
    );
  });

/** Once an agent has written to the task list, only the ticks that Towpath made or saw before can be believed. */
function clearPlannersTicks(root: string, context: VisitContext): void {
  const { tasks, tasksFile } = readFeatureWithTasks(root, context);
  const agents = agentsSince(context, "next-tasks", "tick-tasks", "convergence");
  if (!agents.some(({ work }) => work?.changed.includes(tasksFile))) return;
  const outputs = ["next-tasks", "tick-tasks"].flatMap((type) => lastOutputs<{ ticked: string[] }>(context, type));
  const known = new Set(outputs.flatMap(({ ticked = [] }) => ticked));
  const isKnown = ({ id, children }: SpecTask): boolean =>
    known.has(id) || (children.length > 0 && children.every((child) => known.has(child)));
  clearTicks(
    root,
    tasksFile,
    tasks.filter((task) => task.done && !isKnown(task)),
  );
}

function asWritten({ id, title, details }: SpecTask): string {
  return `- ${id} ${title}${details && `\n${details.replace(/^/gm, "  ")}`}`;
}
