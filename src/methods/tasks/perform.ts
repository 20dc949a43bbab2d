import { completed } from "../../engine/performer.js";
import type { StepRunner } from "../../steps/host.js";
import type { TaskStep } from "../../workflow/task-model.js";
import { runAsk } from "./ask.js";
import { runChecklists } from "./checklists.js";
import { runConvergence } from "./convergence.js";
import { runInspect } from "./inspect.js";
import { runNextTasks } from "./next-tasks.js";
import { runTickTasks } from "./tick-tasks.js";

export const runTaskStep: StepRunner<TaskStep> = async (step, context, host) => {
  switch (step.type) {
    case "inspect":
      return runInspect(step, context, host);
    case "ask":
      return runAsk(step, context, host);
    case "announce":
      return completed(new Map(), { report: { kind: "text", text: step.message.render(context.scope).trim() } });
    case "checklists":
      return runChecklists(step, context, host);
    case "next-tasks":
      return runNextTasks(step, context, host);
    case "tick-tasks":
      return runTickTasks(step, context, host);
    case "convergence":
      return runConvergence(step, context, host);
  }
};
