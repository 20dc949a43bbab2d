import type { JudgeStep } from "../../workflow/judge-model.js";
import type { StepType } from "../host.js";

export const runJudgeStep: StepType<JudgeStep> = async (step) => {
  throw new Error(`no step of type ${step.type} can be read yet`);
};
