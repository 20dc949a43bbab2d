import type { Work } from "../engine/events.js";
import { failed, type Outcome, type VisitContext } from "../engine/performer.js";
import { hasVersions } from "../engine/state.js";
import type { Dependence } from "../runtime/folders/file-use.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { Workspace } from "../runtime/git/workspace.js";
import type { Program } from "../runtime/process/box.js";
import { isAgentType, type WorkBase } from "../workflow/model.js";
import { isMapping, mapping } from "../workflow/value.js";
import type { StepHost } from "./host.js";
import { recordVersion } from "./record-version.js";
import type { SetUpFailure } from "./set-up.js";

/** A step that works on files, with whichever rules about them it declares. */
export type FileRules = {
  id: string;
  type: string;
  name?: string;
  session?: { step: string };
  /** It runs the configuration's test command. */
  runsTests?: boolean;
  skipsSetUp?: boolean;
} & Partial<Pick<WorkBase, "produces" | "paths" | "readOnly" | "commit" | "covers">>;

export interface StepWorkspace {
  /** What every program of the step is run with. */
  program: Required<Pick<Program, "folder" | "env" | "mounts" | "readOnly" | "signal">> &
    Pick<Program, "userFolders" | "disposable">;
  /** The ways in which the files break the step's rules just now, each as a sentence. */
  faults(): Promise<string[]>;
  /** `produces` is not met unless the step writes something. */
  needsFiles?: boolean;
  /** Whether `produces` is not met just now. */
  lacksFiles?(): Promise<boolean>;
  /** What the step wants kept with the record of its work. */
  remember: Pick<Work, "session" | "summary" | "said" | "heard" | "seen">;
  /** What an agent says that its changes do. */
  commitSubject?: string;
  /** Committed files that a check sees as set-up rewrites them, unlike this step. */
  rewritten?: readonly string[];
}

/** Only an agent's work begins after set-up has failed, since it may be able to fix that. */
export type StepWork = (stepWorkspace: StepWorkspace, setUpFailure?: SetUpFailure) => Promise<Outcome>;

/** A step's work, with the place where it is done. */
export interface StepRun {
  step: FileRules;
  context: VisitContext;
  host: StepHost;
  workspace: Workspace;
  program: StepWorkspace["program"];
  work: (stepWorkspace: StepWorkspace) => Promise<Outcome>;
  setUpDependsOn?: Dependence;
}

export async function openWorkspace(host: StepHost, isolation: readonly string[]): Promise<Workspace> {
  let workspace = await host.workspace();
  for (const name of isolation) workspace = await workspace.worktree(name);
  return workspace;
}

/** For a step that runs no program: does its work in its workspace, then holds what it changed to the step's rules. */
export async function inWorkspace(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  work: StepWork,
): Promise<Outcome> {
  const workspace = await openWorkspace(host, context.isolation);
  const program = buildProgram(step, context, host, workspace);
  return runUnderRules({ step, context, host, workspace, program, work });
}

/** As `inWorkspace`, after the project's set-up. A check or a read-only step gets a fresh clone, where there are commits. */
export async function inSetUpWorkspace(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  work: StepWork,
): Promise<Outcome> {
  const workspace = await openWorkspace(host, context.isolation);
  const isAgent = isAgentType(step.type);
  const clones = step.readOnly || (isCheck(step) && !isAgent) ? await host.freshClones() : undefined;
  if (clones) {
    const { inFreshClone } = await import("./in-fresh-clone.js");
    return inFreshClone(step, context, host, { workspace: workspace as WorkTree, clones }, work);
  }
  return host.withSetUp(
    workspace,
    { kind: isAgent ? "agent" : "script", skipsSetUp: step.skipsSetUp },
    context.signal,
    ({ userFolders, failure, rewritten, dependsOn }) => {
      const program = { ...buildProgram(step, context, host, workspace), userFolders };
      const run = withSetUpFailure(step, failure, work);
      return runUnderRules({
        step,
        context,
        host,
        workspace,
        program,
        work: (opened) => run(Object.assign(opened, { rewritten })),
        setUpDependsOn: dependsOn,
      });
    },
  );
}

/** Whether all that counts of the step is its verdict on the commit. */
export function isCheck({ readOnly, commit, covers, runsTests }: FileRules): boolean {
  return (readOnly || commit === false) && (covers !== undefined || runsTests === true);
}

export function buildProgram(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  workspace: Workspace,
): StepWorkspace["program"] {
  const runContext = context.scope.roots.get("context");
  return {
    folder: workspace.folder,
    env: { ...host.env(), SPECKIT_WORKFLOW_DIR: String(isMapping(runContext) ? runContext.get("workflow_dir") : "") },
    mounts: [...workspace.mounts, ...host.mounts],
    readOnly: step.readOnly ?? false,
    signal: context.signal,
  };
}

/** Tells an agent of a failed set-up. Any other step fails with the set-up's output as its own. */
export function withSetUpFailure(step: FileRules, failure: SetUpFailure | undefined, work: StepWork): StepWork {
  if (!failure || isAgentType(step.type)) return (stepWorkspace) => work(stepWorkspace, failure);
  const { problem, ran, needsPerson } = failure;
  const stderr = `${ran.stderr}\n${problem.message}\n`.trimStart();
  const output = mapping({ exit_code: BigInt(ran.exitCode || 1), stdout: ran.stdout, stderr });
  return async () => ({ ...failed(problem, output), ...(needsPerson && { fatal: true }) });
}

async function runUnderRules(stepRun: StepRun): Promise<Outcome> {
  const { step, context, host, workspace, program, work } = stepRun;
  if (workspace.commits || isWatched(step, context)) {
    const { runAndCheckChanges } = await import("./check-changes.js");
    const run = (): Promise<Outcome> => runAndCheckChanges(stepRun);
    const { snapshots } = host.versions;
    return workspace.commits || !snapshots ? run() : recordVersion(step, context, snapshots, run);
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
