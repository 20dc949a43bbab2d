import type { StepBase } from "./model.js";

export interface JudgeStep extends StepBase {
  family: "judge";
  type: "judge";
}
