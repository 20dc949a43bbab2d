import type { StepType } from "./step-type.js";

export const JUDGE_STEP_TYPES: Record<string, StepType> = {};
