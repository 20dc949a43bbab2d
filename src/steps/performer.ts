import { join, resolve } from "node:path";
import type { Outcome, Performer, VisitContext } from "../engine/performer.js";
import type { LeafStep } from "../workflow/model.js";
import { runFanIn } from "./fan-in.js";
import { runGate } from "./gate.js";
import { runGitHub } from "./github.js";
import type { StepHost } from "./host.js";
import { workspaceOf } from "./in-workspace.js";
import { runShell } from "./shell.js";

const CATALOG = "catalog:";

export function createPerformer(host: StepHost): Performer {
  return {
    perform: (step, context) => perform(step, context, host),
    merge: async (isolation) => (await workspaceOf(host, isolation.slice(0, -1))).merge(isolation.at(-1) as string),
    folderOf: ({ dir }) =>
      dir.startsWith(CATALOG) ? join(host.catalogFolder, dir.slice(CATALOG.length)) : resolve(host.rulesFolder, dir),
  };
}

/** The heavier step types load on first use, which keeps a cold command quick. */
async function perform(step: LeafStep, context: VisitContext, host: StepHost): Promise<Outcome> {
  switch (step.type) {
    case "shell":
      return runShell(step, context, host);
    case "gate":
      return runGate(step, context, host);
    case "fan-in":
      return runFanIn(step, context, host);
    case "github":
      return runGitHub(step, context, host);
    case "slot":
      return { kind: "finished", result: { status: "skipped", output: new Map() } };
    case "command":
    case "prompt":
      return (await import("./agent/agent-step.js")).runAgentStep(step, context, host);
    case "init":
      return (await import("./init.js")).runInit(step, context, host);
    case "custom":
      return (await import("./custom.js")).runCustom(step, context, host);
    default:
      return step.family === "judge"
        ? (await import("../methods/judge/steps/perform.js")).runJudgeStep(step, context, host)
        : (await import("../methods/tasks/perform.js")).runTaskStep(step, context, host);
  }
}
