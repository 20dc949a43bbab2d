import { completed } from "../../engine/performer.js";
import type { StepRunner } from "../../steps/host.js";
import type { TaskStep } from "../../workflow/task-model.js";
import { runAsk } from "./ask.js";
import { runChecklists } from "./checklists.js";
import { runConvergence } from "./convergence.js";
import { runInspect } from "./inspect.js";
import { runNextTasks } from "./next-tasks.js";
import { runTickTasks } from "./tick-tasks.js";

export const runTaskStep: StepRunner<TaskStep> = async (step, turn, host) => {
  switch (step.type) {
    case "inspect":
      return runInspect(step, turn, host);
    case "ask":
      return runAsk(step, turn, host);
    case "announce":
      return completed(new Map(), { report: { kind: "text", text: step.message.render(turn.scope).trim() } });
    case "checklists":
      return runChecklists(step, turn, host);
    case "next-tasks":
      return runNextTasks(step, turn, host);
    case "tick-tasks":
      return runTickTasks(step, turn, host);
    case "convergence":
      return runConvergence(step, turn, host);
  }
};
