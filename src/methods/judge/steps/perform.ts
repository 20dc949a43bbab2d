import type { StepRunner } from "../../../steps/host.js";
import type { JudgeStep } from "../../../workflow/judge-model.js";
import { withJudgeContext } from "./context.js";
import { recordDecision } from "./decision.js";
import { judgeAttempt } from "./green.js";
import { planNext } from "./next.js";
import { judgeTests } from "./red.js";
import { conclude } from "./report.js";
import { chooseTheSpec } from "./spec.js";
import { tickTasks } from "./tick.js";

export const runJudgeStep: StepRunner<JudgeStep> = (step, context, host) => {
  if (step.type === "judge-spec") return chooseTheSpec(step, context, host);
  return withJudgeContext(context, host, (judge) => {
    switch (step.type) {
      case "judge-next":
        return planNext(judge);
      case "judge-red":
        return judgeTests(step, judge);
      case "judge-green":
        return judgeAttempt(step, judge);
      case "judge-tick":
        return tickTasks(judge);
      case "judge-decision":
        return recordDecision(step, judge);
      case "judge-report":
        return conclude(judge);
    }
  });
};
