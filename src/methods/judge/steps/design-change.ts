import { hashText } from "../evidence-file.js";
import { WHOLE_SPEC } from "../spec-status.js";
import type { WorkUnit } from "../work-plan.js";
import type { JudgeContext } from "./context.js";
import { findLastTick } from "./outputs.js";

export const DESIGN_CHANGED = "The design has changed since the code was built.";

export const REVISE_FOR_DESIGN = `${DESIGN_CHANGED} Bring what is built in line with it, and start no open task. If it fits already, change nothing.`;

/** Undefined for a plan that the run wrote itself: the engine sends the run back when that changes. */
export function hashDesign({ specStatus: { spec } }: JudgeContext): string | undefined {
  return spec.format === "towpath" ? undefined : hashText(spec.plans.map(({ text }) => text).join("\0"));
}

/** Whether this run has built something to another version of the design. */
export function hasDesignChanged(judge: JudgeContext): boolean {
  const builtTo = findLastTick(judge.context.run.state)?.design;
  return builtTo !== undefined && builtTo !== hashDesign(judge) && !judge.scope.check;
}

/** One Builder revises all that is built, and what is green must stay so. */
export function planDesignRevision(judge: JudgeContext): WorkUnit | undefined {
  const { evidence, scope, specStatus } = judge;
  if (!hasDesignChanged(judge) || evidence.tasks[WHOLE_SPEC]?.run === scope.runId) return undefined;
  const green = [...specStatus.criteria.values()].filter(({ state }) => state === "green" || state === "held");
  const ids = green.map(({ id }) => id);
  return { id: WHOLE_SPEC, cites: ids, due: ids };
}
