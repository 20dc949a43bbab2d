import type { Work } from "../engine/events.js";
import type { Outcome, VisitContext } from "../engine/performer.js";
import { hasVersions } from "../engine/state.js";
import type { Workspace } from "../runtime/git/workspace.js";
import type { Program } from "../runtime/process/box.js";
import type { WorkBase } from "../workflow/model.js";
import { isMapping } from "../workflow/value.js";
import type { StepHost } from "./host.js";
import { recordVersion } from "./record-version.js";
import { hideJournalIfRequired } from "./run-rules.js";

/** A step that runs programs, with whichever rules about files it declares. */
export type FileRules = { id: string; type: string; name?: string; session?: { step: string } } & Partial<
  Pick<WorkBase, "produces" | "paths" | "readOnly" | "commit" | "covers">
>;

export interface StepWorkspace {
  /** What every program of the step is run with. */
  program: Required<Pick<Program, "folder" | "env" | "mounts" | "readOnly" | "signal">>;
  /** The ways in which the files break the step's rules just now, each as a sentence. */
  faults(): Promise<string[]>;
  /** What the step wants kept with the record of its work. */
  remember: Pick<Work, "session" | "summary">;
}

export async function openWorkspace(host: StepHost, isolation: readonly string[]): Promise<Workspace> {
  let workspace = await host.workspace();
  for (const name of isolation) workspace = await workspace.worktree(name);
  return workspace;
}

/** Runs a step's work in its workspace, then holds what it changed to the step's rules. */
export async function inWorkspace(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  work: (stepWorkspace: StepWorkspace) => Promise<Outcome>,
): Promise<Outcome> {
  const workspace = await openWorkspace(host, context.isolation);
  hideJournalIfRequired(workspace, context.run.state, host);
  await host.setUp(workspace, context.signal);
  const runContext = context.scope.roots.get("context");
  const program: StepWorkspace["program"] = {
    folder: workspace.folder,
    env: { ...host.env(), SPECKIT_WORKFLOW_DIR: String(isMapping(runContext) ? runContext.get("workflow_dir") : "") },
    mounts: [...workspace.mounts, ...host.mounts],
    readOnly: step.readOnly ?? false,
    signal: context.signal,
  };
  if (workspace.commits || isWatched(step, context)) {
    const { runAndCheckChanges } = await import("./check-changes.js");
    const run = (): Promise<Outcome> => runAndCheckChanges(step, context, host, workspace, program, work);
    return workspace.commits ? run() : recordVersion(step, context, host.versions, run);
  }
  const stepWorkspace: StepWorkspace = { program, faults: async () => [], remember: {} };
  const outcome = await work(stepWorkspace);
  if (stepWorkspace.remember.summary !== undefined) {
    context.run.record({ type: "worked", path: context.visit.path, work: { changed: [], ...stepWorkspace.remember } });
  }
  return outcome;
}

/** Once a result rests on a version of the files, every step is watched, so that its changes are not taken for a person's. */
function isWatched(step: FileRules, { run }: VisitContext): boolean {
  return Boolean(step.produces?.length || step.paths || step.readOnly || step.covers) || hasVersions(run.state);
}
