import type { StepBase } from "./model.js";

export interface TaskStep extends StepBase {
  family: "task";
  type: "tasks";
}
