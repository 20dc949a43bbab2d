import type { StepType } from "./step-type.js";

export const TASK_STEP_TYPES: Record<string, StepType> = {};
