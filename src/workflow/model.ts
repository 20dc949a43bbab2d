import type { Board } from "./board.js";
import type { Template } from "./scope.js";
import type { Json, Mapping, Value } from "./value.js";

export interface Workflow {
  id: string;
  name: string;
  version: string;
  author?: string;
  description?: string;
  /** The source file's folder: absolute, relative to the project's root, or `catalog:<id>`. */
  dir: string;
  requires: Mapping;
  inputs: ReadonlyMap<string, InputDefinition>;
  /** Its named expressions. */
  vars: ReadonlyMap<string, Template>;
  /** What a `workflow` step that calls this one receives. */
  outputs: ReadonlyMap<string, Template>;
  steps: readonly Step[];
  board: Board;
}

/** How many `workflow` steps may be open inside one another. */
export const MAX_CALL_DEPTH = 16;

/** A workflow with every workflow that it may call. */
export interface Bundle {
  root: Workflow;
  callees: ReadonlyMap<string, Workflow>;
}

/** A bundle as a run stores it: overlays applied and prompt files read in, so that later edits change nothing. */
export interface BundleSource {
  root: WorkflowSource;
  callees: WorkflowSource[];
  /** The custom step types that it uses, each with its entry file relative to the project's root. */
  customSteps: Record<string, string>;
}

export interface WorkflowSource {
  id: string;
  name: string;
  dir: string;
  /** The composed document, in the stored form of `encode`. */
  document: Json;
}

export interface InputDefinition {
  type: "string" | "number" | "boolean";
  required: boolean;
  default?: Value;
  enum?: readonly Value[];
  prompt?: string;
  /** On GitHub only the configuration may set it, never a comment. */
  configOnly?: boolean;
}

/** What a decision or verdict holds for: the pull request's whole diff, or the files that match some globs. */
export type Covers<Glob> = "diff" | readonly Glob[];

export type Role = "write" | "maintain" | "admin";

/** Who decides a gate on GitHub. Teams are `org/slug`. */
export interface ApproverRules {
  role?: Role;
  users?: string[];
  teams?: string[];
  count?: number;
  /** Whether the person who started the run may decide. */
  starter?: boolean;
  /** Users and teams whose review is requested. */
  reviewers?: string[];
}

/** What general code needs to know about a step type, so that it never has to list types by name. */
export interface StepTraits {
  /** The engine runs it, to choose or repeat other steps. */
  control?: boolean;
  /**
   * What it costs to do the step again, which decides when a job saves. `none` runs no program and changes no file,
   * so it costs no push. `low` steps share a push. `high`, the default, is saved before the next step begins.
   */
  cost?: "none" | "low" | "high";
  /** People need not see it, so the status comment leaves it out unless it asks, gives a verdict or fails. */
  hidden?: boolean;
  /** The status comment says how long it took. */
  timed?: boolean;
  /** On a runner, later agent steps may use the commands that it commits, although the default branch lacks them. */
  installsCommands?: boolean;
}

/** What every step has. Its step type adds the rest. */
export interface Step {
  id: string;
  /** The name of its step type. */
  type: string;
  traits: StepTraits;
  /** A title for people, from `name`. */
  name?: string;
  continueOnError: boolean;
  /** The step is skipped unless this holds. */
  onlyIf?: Template;
  /** The board's lane while the run is at this step (the first whose condition holds), and while the step is stopped for a person. */
  lane?: ReadonlyMap<string, Template | undefined>;
  blockedLane?: string;
}

/** Keys shared by the steps that run a program in the project. */
export interface WorkBase extends Step {
  /** Seconds. */
  timeout?: number;
  /** Globs that must each match a file which the step wrote. */
  produces: readonly Template[];
  /** Globs of the only files that the step may change. A leading `!` excludes. */
  paths?: readonly Template[];
  readOnly: boolean;
  /** False: on GitHub, what the step leaves behind is dropped instead of committed. */
  commit: boolean;
  covers?: Covers<Template>;
  /** It runs the configuration's `test` command. */
  runsTests?: boolean;
}

export interface AgentBase extends WorkBase {
  /** The step's own, else the workflow's default. */
  integration?: Template;
  model?: Template;
  role?: string;
  /** The agent does not wait for the project's set-up. */
  skipsSetUp: boolean;
  /** A JSON Schema for the step's result, or the name of a built-in shape. */
  result?: { [key: string]: Json } | "review" | "pull-request";
  /**
   * Post the agent's final text, or its review, for people to read. `brief` is ten lines and the changed files. Without
   * it, the next gate shows the text.
   */
  report?: boolean | "brief";
  mayAsk: boolean;
  /** Files that must be there before the agent is called. */
  requiresFiles: readonly Template[];
  /** Carry on the session of an earlier step, or of this step's previous visit. */
  session?: { mode: "continue" | "fork"; step: string; onlyIf?: Template };
  capture: boolean;
  /** Infinity for no cap. */
  captureMaxBytes: number;
  /** Evaluates to a list. */
  integrationArgs?: Template;
  /** Evaluates to a mapping. */
  integrationOptions?: Template;
}

export interface CommandStep extends AgentBase {
  type: "command";
  command: Template;
  /** Evaluates to a mapping; `args` is sent. */
  input: Template;
  /** The workflow's options with the step's merged over them. */
  options: Mapping;
  /** Sent after the command's own text, over which they prevail. */
  instructions?: Template;
  /** Where the command is not installed, the instructions alone are the task. */
  optional: boolean;
}

export interface PromptStep extends AgentBase {
  type: "prompt";
  /** From `prompt`, or from the file that `prompt_file` names. */
  prompt: Template;
}

export type AgentStep = CommandStep | PromptStep;

export interface GateStep extends Step {
  type: "gate";
  message: Template;
  options: readonly string[];
  onReject: "abort" | "skip" | "retry" | "revise";
  verdictInput?: string;
  showFile?: Template;
  hints?: Record<string, string>;
  covers?: Covers<Template>;
  /** The earlier step that a request for changes goes back to. Default: the last agent step that may write. */
  rework?: string;
  /** From `approvers` and `reviewers`. */
  approvers: ApproverRules;
  /** How many times failing CI on the pull request is sent back to `rework` while this gate waits. */
  ciFixes: number;
}

/** A step whose type is a package of the project. */
export interface CustomStep extends Step {
  /** The package's entry file, relative to the project's root. */
  entry: string;
  /** Evaluates to the step's mapping, with every string in it evaluated. */
  config: Template;
}

export interface IfStep extends Step {
  type: "if";
  condition: Template;
  whenTrue: readonly Step[];
  whenFalse: readonly Step[];
}

export interface SwitchStep extends Step {
  type: "switch";
  expression: Template;
  /** Keyed by each case's rendered key. */
  cases: ReadonlyMap<string, readonly Step[]>;
  otherwise: readonly Step[];
}

export interface LoopStep extends Step {
  type: "while" | "do-while";
  condition: Template;
  maxIterations: number;
  /** A bound that may come from an input, and that a person can extend. */
  limit?: { rounds: Template; stuckIf?: Template; note?: Template; whenReached: "pause" | "continue" };
  steps: readonly Step[];
}

export interface FanOutStep extends Step {
  type: "fan-out";
  items: Template;
  maxConcurrency: number;
  /** A tighter cap, which may come from an input. */
  atOnce?: Template;
  /** `isolate: worktree`. */
  isolate: boolean;
  step: Step;
}

export interface CallStep extends Step {
  type: "workflow";
  workflow: Template;
  input: ReadonlyMap<string, Template>;
}

/** Steps of the same file, run as one. A step that uses a list under `shared` is written out as this. */
export interface SubWorkflowStep extends Step {
  type: "sub-workflow";
  steps: readonly Step[];
}

export type ControlStep = SubWorkflowStep | IfStep | SwitchStep | LoopStep | FanOutStep | CallStep;

/** The steps that the format and the engine have rules about. All others are a plain `Step` to them. */
type KnownStep = ControlStep | GateStep | AgentStep;

export function isStepOfType<Type extends KnownStep["type"]>(
  step: Step | undefined,
  type: Type,
): step is KnownStep & { type: Type } {
  return step?.type === type;
}

export function isControlStep(step: Step): step is ControlStep {
  return step.traits.control === true;
}

export function isCustomStep(step: Step): step is CustomStep {
  return "entry" in step && "config" in step;
}

export function isWorkStep(step: Step): step is WorkBase {
  return "readOnly" in step;
}

/** Whether a run of the workflow may commit anything. If not, it only looks at the branch. */
export function changesFiles({ steps }: Workflow): boolean {
  return [...allSteps(steps)].some(
    (step) =>
      // Such a step runs only when a person asks for it.
      step.onlyIf?.source !== false &&
      (step.type === "workflow" || (isWorkStep(step) && !step.readOnly && step.commit)),
  );
}

/** Takes a name, because a stored visit has nothing more of its step type. */
export function isAgentType(type: string): boolean {
  return type === "command" || type === "prompt";
}

/** The steps directly inside a step, in the order of the file. */
export function childrenOf(step: Step): readonly Step[] {
  if (!isControlStep(step)) return [];
  switch (step.type) {
    case "if":
      return [...step.whenTrue, ...step.whenFalse];
    case "switch":
      return [...[...step.cases.values()].flat(), ...step.otherwise];
    case "while":
    case "do-while":
    case "sub-workflow":
      return step.steps;
    case "fan-out":
      return [step.step];
    case "workflow":
      return [];
  }
}

export function* allSteps(steps: readonly Step[]): Generator<Step> {
  for (const step of steps) {
    yield step;
    yield* allSteps(childrenOf(step));
  }
}

export function isAgentStep(step: Step): step is AgentStep {
  return isAgentType(step.type);
}
