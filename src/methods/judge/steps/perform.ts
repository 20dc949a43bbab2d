import type { StepRunner } from "../../../steps/host.js";
import type { JudgeStep } from "../../../workflow/judge-model.js";
import { inSitting } from "./context.js";
import { recordDecision } from "./decision.js";
import { judgeAttempt } from "./green.js";
import { planNext } from "./next.js";
import { judgeTests } from "./red.js";
import { conclude } from "./report.js";
import { chooseTheSpec } from "./spec.js";
import { tickTasks } from "./tick.js";

export const runJudgeStep: StepRunner<JudgeStep> = (step, turn, host) => {
  if (step.type === "judge-spec") return chooseTheSpec(step, turn, host);
  return inSitting(turn, host, (sitting) => {
    switch (step.type) {
      case "judge-next":
        return planNext(sitting);
      case "judge-red":
        return judgeTests(step, sitting);
      case "judge-green":
        return judgeAttempt(step, sitting);
      case "judge-tick":
        return tickTasks(sitting);
      case "judge-decision":
        return recordDecision(step, sitting);
      case "judge-report":
        return conclude(sitting);
    }
  });
};
