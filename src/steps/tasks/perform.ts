import type { TaskStep } from "../../workflow/task-model.js";
import type { StepType } from "../host.js";

export const runTaskStep: StepType<TaskStep> = async (step) => {
  throw new Error(`no step of type ${step.type} can be read yet`);
};
