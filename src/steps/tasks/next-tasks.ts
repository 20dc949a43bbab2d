import * as z from "zod";
import { completed } from "../../engine/performer.js";
import { folderFiles } from "../../specs/folder-files.js";
import type { Task } from "../../specs/model.js";
import type { NextTasksStep } from "../../workflow/task-model.js";
import type { StepRunner } from "../host.js";
import { inWorkspace } from "../in-workspace.js";
import { nextBatch } from "./batches.js";
import { readTaskedFeature } from "./feature.js";
import { outputFrom, shaped } from "./step-data.js";

export const runNextTasks: StepRunner<NextTasksStep> = (step, turn, host) =>
  inWorkspace(step, turn, host, async ({ program: { folder } }) => {
    const spec = readTaskedFeature(folder, turn);
    const limit = step.perAgent?.evaluate(turn.scope);
    const perAgent =
      limit === undefined
        ? Infinity
        : shaped(z.int().positive(), limit, "per_agent", "a whole number of at least 1", turn);
    const { assignments, open, sideBySide } = nextBatch(spec, step.parallel?.test(turn.scope) ?? false, perAgent);
    const idsOf = (items: readonly { id: string }[]): string[] => items.map(({ id }) => id);
    return completed(
      outputFrom({
        assignments: assignments.map((tasks) => ({ ids: idsOf(tasks), text: tasks.map(asWritten).join("\n") })),
        phase: assignments[0]?.[0]?.phase ?? null,
        open: open.length,
        side_by_side: sideBySide,
        unticked: idsOf(spec.tasks.filter(({ done }) => !done)),
        ...(step.snapshot && {
          snapshot: folderFiles(folder).read(spec.tasksFile) ?? "",
          ids: idsOf(spec.tasks),
          requirements: idsOf(spec.statements.length > 0 ? spec.statements : spec.criteria),
        }),
      }),
    );
  });

function asWritten({ id, title, details }: Task): string {
  return `- ${id} ${title}${details && `\n${details.replace(/^/gm, "  ")}`}`;
}
