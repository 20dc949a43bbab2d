import { commandStep, promptStep } from "../steps/agent/step-types.js";
import { announceStep } from "../steps/announce.js";
import { askStep } from "../steps/ask/step-type.js";
import { fanInStep } from "../steps/fan-in.js";
import { gateStep } from "../steps/gate/step-type.js";
import { githubStep } from "../steps/github.js";
import { initStep } from "../steps/init/step-type.js";
import { shellStep } from "../steps/shell.js";
import { slotStep } from "../steps/slot.js";
import type { StepRegistry, StepType } from "../steps/step-type.js";
import {
  callStep,
  doWhileStep,
  fanOutStep,
  ifStep,
  subWorkflowStep,
  switchStep,
  whileStep,
} from "../workflow/format/control-steps.js";
import {
  judgeDecisionStep,
  judgeGreenStep,
  judgeNextStep,
  judgeRedStep,
  judgeReportStep,
  judgeSpecStep,
  judgeTickStep,
} from "./judge/step-types.js";
import { checklistsStep, convergenceStep, inspectStep, nextTasksStep, tickTasksStep } from "./tasks/step-types.js";

const ALL: StepType[] = [
  commandStep,
  promptStep,
  shellStep,
  gateStep,
  ifStep,
  switchStep,
  whileStep,
  doWhileStep,
  fanOutStep,
  fanInStep,
  callStep,
  subWorkflowStep,
  slotStep,
  initStep,
  githubStep,
  judgeSpecStep,
  judgeNextStep,
  judgeRedStep,
  judgeGreenStep,
  judgeTickStep,
  judgeDecisionStep,
  judgeReportStep,
  inspectStep,
  askStep,
  announceStep,
  checklistsStep,
  nextTasksStep,
  tickTasksStep,
  convergenceStep,
];

/** Every built-in step type, general or of a method. The layers below take this as an argument. */
export const STEP_TYPES: StepRegistry = new Map(ALL.map((type) => [type.name, type]));
