import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { completed, type VisitContext } from "../../engine/performer.js";
import type { StepRunner } from "../../steps/host.js";
import { inWorkspace } from "../../steps/in-workspace.js";
import { decodeMapping, toPlain } from "../../workflow/value.js";
import { tick } from "../specs/boxes.js";
import type { SpecTask } from "../specs/model.js";
import { findParentsClosedBy } from "../specs/schedule.js";
import { readFeatureWithTasks, rewrite } from "./feature.js";
import { clearTicks } from "./foreign-ticks.js";
import { parseKeyValue, toOutput } from "./step-data.js";
import type { TickTasksStep } from "./step-types.js";

const ASSIGNMENTS = z.array(z.object({ ids: z.array(z.string()) }));

const OUTPUT = z.object({
  changed: z.optional(z.array(z.string())),
  report: z.optional(z.nullable(z.string())),
  result: z.optional(
    z.object({ tasks: z.array(z.object({ id: z.string(), outcome: z.string(), note: z.optional(z.string()) })) }),
  ),
});

export const runTickTasks: StepRunner<TickTasksStep> = (step, context, host) => {
  const given = step.assignments.evaluate(context.scope);
  const assignments = parseKeyValue(
    ASSIGNMENTS,
    given,
    "assignments",
    "the `assignments` of a next-tasks step",
    context,
  );
  const wanted = "a list of agent outputs whose `result` lists `tasks`";
  const outputs = parseKeyValue(z.array(OUTPUT), step.results.evaluate(context.scope), "results", wanted, context);
  return inWorkspace(step, context, host, async ({ program: { folder } }) => {
    if (!(await host.workspace()).commits) clearForeignTicks(folder, context);
    const { tasks, tasksFile, folder: feature } = readFeatureWithTasks(folder, context);
    const roots = [folder, join(folder, feature)];
    const byId = new Map(tasks.map((task) => [task.id, task]));
    const judged = assignments.flatMap(({ ids }, index) =>
      ids
        .flatMap((id) => byId.get(id) ?? [])
        .map((task) => ({
          task,
          doubt: task.done ? undefined : findReasonNotToTick(task, outputs[index] ?? {}, roots),
        })),
    );
    const finished = judged.filter(({ doubt }) => doubt === undefined).map(({ task }) => task);
    const ticked = finished.map(({ id }) => id);
    const boxes = [...finished, ...findParentsClosedBy(tasks, ticked)];
    if (boxes.length > 0) rewrite(folder, tasksFile, (text) => tick(text, ...boxes));
    const left = judged.flatMap(({ task, doubt }) => (doubt === undefined ? [] : `${task.id}: ${doubt}`));
    const report = outputs.flatMap((output) => output.report || []).join("\n");
    return completed(toOutput({ ticked, left, report }));
  });
};

/** In a person's own folder an agent's ticks outlive the step that failed for them, and would pass for finished work. */
function clearForeignTicks(root: string, context: VisitContext): void {
  const handOut = [...context.run.state.visits.values()].findLast(({ stepType }) => stepType === "next-tasks");
  const { unticked } = toPlain(decodeMapping(handOut?.result?.output ?? {})) as { unticked?: string[] };
  const wasOpen = new Set(unticked);
  const { tasks, tasksFile } = readFeatureWithTasks(root, context);
  clearTicks(
    root,
    tasksFile,
    tasks.filter(({ id, done }) => done && wasOpen.has(id)),
  );
}

/** Why the task cannot be ticked. The agent's word is needed, and the files must bear it out. */
function findReasonNotToTick(
  task: SpecTask,
  { changed = [], result }: z.infer<typeof OUTPUT>,
  roots: string[],
): string | undefined {
  const claim = result?.tasks.find(({ id }) => id.trim().toUpperCase() === task.id.toUpperCase());
  if (!claim) return "the agent did not report on it.";
  if (claim.outcome === "built") return changed.length > 0 ? undefined : "it was called built, but no file changed.";
  if (claim.outcome !== "no-change-needed") return claim.note || "the agent did not finish it.";
  // A name without a folder may be a product, such as Node.js. One such as contracts/api.md is in the feature's folder.
  const absent = task.files.find((file) => file.includes("/") && !roots.some((root) => existsSync(join(root, file))));
  return absent && `it was said to need no change, but ${absent} does not exist.`;
}
