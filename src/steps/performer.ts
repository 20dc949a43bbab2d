import { join, resolve } from "node:path";
import type { Outcome, Performer, Turn } from "../engine/performer.js";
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
    perform: (step, turn) => perform(step, turn, host),
    merge: async (isolation) => (await workspaceOf(host, isolation.slice(0, -1))).merge(isolation.at(-1) as string),
    folderOf: ({ dir }) =>
      dir.startsWith(CATALOG) ? join(host.catalogFolder, dir.slice(CATALOG.length)) : resolve(host.rulesFolder, dir),
  };
}

/** The heavier step types load on first use, which keeps a cold command quick. */
async function perform(step: LeafStep, turn: Turn, host: StepHost): Promise<Outcome> {
  switch (step.type) {
    case "shell":
      return runShell(step, turn, host);
    case "gate":
      return runGate(step, turn, host);
    case "fan-in":
      return runFanIn(step, turn, host);
    case "github":
      return runGitHub(step, turn, host);
    case "slot":
      return { kind: "finished", result: { status: "skipped", output: new Map() } };
    case "command":
    case "prompt":
      return (await import("./agent/agent-step.js")).runAgentStep(step, turn, host);
    case "init":
      return (await import("./init.js")).runInit(step, turn, host);
    case "custom":
      return (await import("./custom.js")).runCustom(step, turn, host);
    default:
      return step.family === "judge"
        ? (await import("../methods/judge/steps/perform.js")).runJudgeStep(step, turn, host)
        : (await import("../methods/tasks/perform.js")).runTaskStep(step, turn, host);
  }
}
