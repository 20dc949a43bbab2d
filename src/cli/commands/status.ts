import { join } from "node:path";
import { isStepVisit } from "../../engine/state.js";
import { problemOf } from "../../problem.js";
import { readIfPresent } from "../../runtime/journal/folder-files.js";
import type { CliContext } from "../context.js";
import { LocalRun } from "../local-runs/run.js";
import { listedIds, type Position, Summary, stepStatus } from "../local-runs/summary.js";
import { nextSteps, outcomeOf } from "../outcome.js";
import { indent, say, sayJson, table, warn } from "../terminal.js";

type Listed = Record<"run_id" | "workflow_id" | "status" | "updated_at", string>;

type Options = { json?: boolean; repo?: string; all?: boolean };

export async function status(cli: CliContext, id: string | undefined, options: Options): Promise<void> {
  const { json, repo } = options;
  if (repo !== undefined) return (await import("./board.js")).board(cli, id, { ...options, repo });
  if (id === undefined) return listRuns(cli, json);
  const { summary, position } = inspect(new LocalRun(cli.root, id));
  const { state } = summary;
  const steps = new Map<string, string>();
  for (const visit of state.visits.values()) {
    if (isStepVisit(visit))
      for (const key of listedIds(state, visit)) steps.set(key, stepStatus(visit) ?? position.status);
  }
  if (json) {
    const times = { created_at: state.start.at, updated_at: state.updatedAt };
    sayJson({ ...outcomeOf(summary, position), ...times, steps: Object.fromEntries(steps) });
    return;
  }
  const facts = [
    ["Workflow:", summary.workflowId],
    ["Status:", position.status],
    ["Created:", state.start.at],
    ["Updated:", state.updatedAt],
    ["Current:", position.current_step_id ?? "-"],
  ];
  const lines = [...steps].map(([key, value]) => `  ${key}: ${value}`);
  const next = position.status === "running" ? [] : nextSteps(state);
  say([`Workflow Run: ${id}`, indent(table(facts), "  "), "", `Steps (${steps.size}):`, ...lines, ...next].join("\n"));
}

/** A run whose process was killed can be resumed, so it counts as paused. */
function inspect(local: LocalRun): { summary: Summary; position: Position } {
  const wasLive = local.isLive();
  const summary = new Summary(local.read().state);
  const position = summary.position();
  if (position.status === "running" && !wasLive && !local.isLive()) position.status = "paused";
  return { summary, position };
}

function listRuns({ root }: CliContext, json: boolean | undefined): void {
  const runs = LocalRun.ids(root).flatMap((id) => listed(new LocalRun(root, id)) ?? []);
  if (json) sayJson({ runs });
  else if (runs.length === 0) say("No workflow runs found.");
  else say(table(runs.sort((a, b) => a.updated_at.localeCompare(b.updated_at)).map(Object.values)));
}

function listed(local: LocalRun): Listed | undefined {
  try {
    const { summary, position } = inspect(local);
    return {
      run_id: local.id,
      workflow_id: summary.workflowId,
      status: position.status,
      updated_at: summary.state.updatedAt,
    };
  } catch (error) {
    const { code, message } = problemOf(error);
    if (code === "run.no-journal") return specKitRun(local);
    if (code !== "run.not-found") warn(`${local.id}: ${message}`);
    return undefined;
  }
}

function specKitRun({ id, folder }: LocalRun): Listed | undefined {
  try {
    const { workflow_id, status, updated_at } = JSON.parse(readIfPresent(join(folder, "state.json")) ?? "");
    return { run_id: id, workflow_id: String(workflow_id), status: String(status), updated_at: String(updated_at) };
  } catch {
    warn(`${id}: its state.json cannot be read.`);
    return undefined;
  }
}
