import type { Config } from "../config/config.js";
import type { Outcome, VisitContext } from "../engine/performer.js";
import type { Agents, Sessions } from "../runtime/agents/agent.js";
import type { BranchRequest } from "../runtime/git/own-branch.js";
import type { Snapshot } from "../runtime/git/repository.js";
import type { Workspace } from "../runtime/git/workspace.js";
import type { Box, Mount } from "../runtime/process/box.js";
import type { Step } from "../workflow/model.js";
import type { ProjectFiles } from "../workflow/project-files.js";
import type { Discussion } from "./agent/discussion.js";
import type { PromptPlace } from "./agent/prompt-files.js";
import type { ReadCi } from "./checks/ci-check.js";
import type { Checkable } from "./checks/trials.js";
import type { FreshClones } from "./fresh-clones.js";
import type { SetUpResult } from "./set-up.js";
import type { StepRegistry } from "./step-type.js";
import type { Versions } from "./versions.js";

export interface FolderUser {
  /** A script is a program that a person wrote: a shell step, a custom step or Spec Kit's `init`. */
  kind: "agent" | "script";
  /** It takes the folder as it is, if that has not been set up yet. */
  skipsSetUp?: boolean;
}

/** The run folder and Spec Kit's active-feature pointer, which are in no commit. */
export interface RunFiles {
  unpack(root: string): void;
  /** Only the run's inputs and the name of its feature. */
  unpackPointers(root: string): void;
  /** Adds what a step wrote in one root's run folder to another's. */
  carryOver(from: string, to: string): void;
}

/** What steps need from the place where they run: a person's computer, or a runner. */
export interface StepHost extends PromptPlace {
  config: Config;
  stepTypes: StepRegistry;
  box: Box;
  agents: Agents;
  sessions: Sessions;
  workspace(): Promise<Workspace>;
  versions: Versions;
  /** On a person's computer: moves the run out of their folder, onto a branch where each step is committed. */
  ownBranch?(request: BranchRequest): Promise<void>;
  /** The project's workflows and commands. On a runner they are the default branch's. */
  rules: ProjectFiles;
  rulesFolder: string;
  catalogFolder: string;
  /** On a runner: every file of the commit that `rules` come from. */
  defaultBranch?(): Promise<Snapshot>;
  /** On a runner: the commands as this run's own `init` step installed them. */
  initialisedRules?(commit: string): Promise<ProjectFiles>;
  /** Globs that no step may change. */
  protectedPaths: readonly string[];
  /** Texts that no commit may hold. */
  secrets?: readonly string[];
  /** Variables and mounts that every program gets, such as Spec Kit's active feature. */
  env(): Record<string, string>;
  mounts: readonly Mount[];
  /**
   * Does a step's work once `setup` has run in the workspace. A failure that the work's files cause is handed to the
   * work; any other is thrown as a ProblemError.
   */
  withSetUp<T>(
    workspace: Workspace,
    user: FolderUser,
    signal: AbortSignal,
    work: (setUp: SetUpResult) => Promise<T>,
  ): Promise<T>;
  /** Undefined in a person's own folder, which has no commits to clone. */
  freshClones(): Promise<FreshClones | undefined>;
  /** The commit that the run's work builds on, where the project's checks can be run on it. */
  findBase(context: VisitContext, head: string | undefined): Promise<Checkable | undefined>;
  /** On a runner. */
  readCi?: ReadCi;
  /** On a runner: what people have written on the issue and the pull request. */
  readDiscussion?(): Promise<Discussion>;
  isRunner?: boolean;
  /** On a runner. */
  runFiles?: RunFiles;
  /** Returns whether the label is new. Throws a ProblemError. */
  addLabel(
    target: { repository?: string; kind: "issue" | "pull_request"; number: number },
    label: string,
  ): Promise<{ repository: string; added: boolean }>;
  progress(context: VisitContext, line: string): void;
}

/** How a step type runs: one function from a visit to its outcome. A ProblemError that it throws fails the run. */
export type StepRunner<S extends Step> = (step: S, context: VisitContext, host: StepHost) => Promise<Outcome>;
