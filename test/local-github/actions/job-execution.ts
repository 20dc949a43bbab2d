import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { split } from "shlex";
import { idTokenVariables } from "../apps/oidc.js";
import type { HostedRepository } from "../hosted-repository.js";
import type { Job, Permissions } from "../model/types.js";
import { type Action, inputVariables, loadAction } from "./action-source.js";
import { checkout } from "./checkout.js";
import { githubVariables } from "./contexts.js";
import { type Contexts, holds, interpolate, interpolateAll, type Outcome, resolveValue } from "./expressions.js";
import { JobLog } from "./job-log.js";
import { JobMachine, type RunnerOptions, type StepFiles } from "./job-machine.js";
import { JobProcesses, ProcessFailure } from "./job-processes.js";
import { actionName, isUnneededAction, type SkipCause } from "./skips.js";
import { COMMAND_NOT_FOUND, findMissingPreinstalled } from "./system-commands.js";
import {
  chooseInstallation,
  fitsVersion,
  listInstallations,
  readWantedVersion,
  type Toolchain,
  toolchainOf,
} from "./toolchains.js";
import type { Triggered } from "./triggers.js";
import type { JobDefinition, RunDefaults, Step, Workflow } from "./workflows.js";

/** One job, after its matrix was expanded. */
export interface JobPlan {
  name: string;
  triggered: Triggered;
  /** The file that defines it, which may be a called one. */
  workflow: Workflow;
  definition: JobDefinition;
  contexts: Contexts;
  secrets: Record<string, string>;
  permissions: Permissions;
}

export interface JobReport {
  outcome: Outcome;
  outputs: Record<string, string>;
  /** Whether any script or action ran, other than the checkout and the set-up of toolchains. */
  didWork: boolean;
  /** Whether it stopped early for want of something on this computer. */
  halted: boolean;
}

/** A list of steps that is being run: the job's, or a composite action's. */
interface StepList {
  contexts: Contexts;
  env: Record<string, string>;
  defaults: RunDefaults;
  failed: boolean;
  /** How many composite actions are around it. */
  depth: number;
}

interface StepCall {
  step: Step;
  contexts: Contexts;
  /** What the step and the composite actions around it add to the job's variables. */
  env: Record<string, string>;
  files: StepFiles;
  depth: number;
  skip(kind: SkipCause["kind"], reason: string): void;
}

/** Thrown by a step after which the job cannot go on here. That is no failure of the project. */
class MissingHere extends Error {
  readonly kind: SkipCause["kind"];

  constructor(kind: SkipCause["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

const SHELLS: Record<string, string> = {
  bash: "bash --noprofile --norc -eo pipefail {0}",
  sh: "sh -e {0}",
  python: "python {0}",
};
const MAX_COMPOSITE_DEPTH = 10;
const DEFAULT_SHELL = "bash -e {0}";

/** One job on one fresh runner. */
export class JobExecution {
  readonly #job: Job;
  readonly #plan: JobPlan;
  readonly #log: JobLog;
  readonly #machine: JobMachine;
  readonly #processes: JobProcesses;
  readonly #onSkip: (cause: SkipCause) => void;
  #killed = false;
  #cancelled = false;
  #halted = false;
  #didWork = false;
  /** Whether a step was left out that may have installed a program. */
  #mayLackPrograms = false;

  constructor(job: Job, plan: JobPlan, folder: string, options: RunnerOptions, onSkip: (cause: SkipCause) => void) {
    this.#job = job;
    this.#plan = plan;
    this.#onSkip = onSkip;
    this.#log = new JobLog(job, [...Object.values(plan.secrets), job.token]);
    this.#machine = new JobMachine(folder, plan.triggered.event.repo.name, options);
    this.#processes = new JobProcesses(this.#log, options.cancelGraceMs);
  }

  kill(): void {
    this.#killed = true;
    this.#processes.killCurrent();
  }

  cancel(): void {
    if (this.#cancelled) return;
    this.#cancelled = true;
    this.#processes.interrupt();
  }

  async run(): Promise<JobReport> {
    const { definition, workflow, triggered, secrets } = this.#plan;
    const { workspace, runner } = this.#machine;
    const { token } = this.#job;
    const contexts = {
      ...this.#plan.contexts,
      github: { ...this.#plan.contexts.github, token, workspace, event_path: join(runner.temp, "event.json") },
      runner,
      secrets: { ...secrets, GITHUB_TOKEN: token },
    };
    const defaults = { ...workflow.defaults?.run, ...definition.defaults?.run };
    const list: StepList = { contexts, env: {}, defaults, failed: false, depth: 0 };
    let timeout: NodeJS.Timeout | undefined;
    let outputs = {};
    try {
      timeout = setTimeout(
        () => this.cancel(),
        (resolveValue(definition["timeout-minutes"], contexts) || 360) * 60_000,
      );
      this.#machine.createFolders();
      writeFileSync(contexts.github.event_path, JSON.stringify(triggered.event.payload));
      this.#machine.env = { ...interpolateAll(workflow.env, contexts), ...interpolateAll(definition.env, contexts) };
      await this.#runSteps(definition.steps ?? [], list);
      if (!this.#halted) outputs = interpolateAll(definition.outputs, { ...list.contexts, env: this.#machine.env });
    } catch (error) {
      this.#log.write(`##[error]${(error as Error).message}`);
      list.failed = true;
    } finally {
      clearTimeout(timeout);
      this.#processes.killBackground();
    }
    const outcome = this.#killed ? "failure" : this.#outcomeOf(list);
    return { outcome, outputs, didWork: this.#didWork, halted: this.#halted };
  }

  #outcomeOf({ failed }: StepList): Outcome {
    if (this.#cancelled) return "cancelled";
    return failed ? "failure" : "success";
  }

  async #runSteps(steps: Step[], list: StepList): Promise<void> {
    for (const step of steps) {
      if (this.#killed || this.#halted) return;
      const result = await this.#runStep(step, list);
      if (result.conclusion === "failure") list.failed = true;
      if (step.id) list.contexts = { ...list.contexts, steps: { ...list.contexts.steps, [step.id]: result } };
    }
  }

  async #runStep(step: Step, list: StepList): Promise<{ outcome: Outcome; conclusion: Outcome; outputs: object }> {
    const status = this.#outcomeOf(list);
    const before = { ...list.contexts, env: { ...this.#machine.env, ...list.env }, job: { status } };
    const env = { ...list.env, ...interpolateAll(step.env, before) };
    const contexts = { ...before, env: { ...this.#machine.env, ...env } };
    if (!holds(step.if, contexts, status)) return { outcome: "skipped", conclusion: "skipped", outputs: {} };

    const command = step.uses ?? String(step.run ?? Object.keys(step)).split("\n", 1)[0];
    const skip: StepCall["skip"] = (kind, reason) => {
      if (kind === "action" || kind === "system") this.#mayLackPrograms = true;
      const name = interpolate(step.name, contexts) || command;
      this.#onSkip({ kind, step: this.#log.masked(String(name)), reason: this.#log.masked(reason) });
    };
    const call = { step, contexts, env, files: this.#machine.createStepFiles(), depth: list.depth, skip };
    const minutes = resolveValue(step["timeout-minutes"], contexts);
    const timeout = minutes ? setTimeout(() => this.#processes.interrupt(), minutes * 60_000) : undefined;
    this.#log.write(`##[group]Run ${command}\n##[endgroup]`);
    let outcome: Outcome = "success";
    let returned: object | undefined;
    try {
      if (step.background || (step.uses ?? step.run) === undefined) {
        throw new MissingHere("action", "background and parallel steps are not supported");
      }
      if (step.uses) returned = await this.#useAction(step.uses, call);
      else await this.#runScript({ ...list.defaults, ...step }, call);
    } catch (error) {
      if (error instanceof MissingHere) {
        this.#halted = true;
        skip(error.kind, `${error.message}, so the job stopped here`);
      } else {
        this.#log.write(`##[error]${(error as Error).message}`);
        outcome = "failure";
      }
    } finally {
      clearTimeout(timeout);
    }
    const { outputs, summary } = this.#machine.readStepFiles(call.files);
    this.#job.summary += this.#log.masked(summary);
    const conclusion = resolveValue(step["continue-on-error"], contexts) ? "success" : outcome;
    return { outcome, conclusion, outputs: returned ?? outputs };
  }

  async #runScript(step: Step, call: StepCall): Promise<void> {
    const { contexts, files } = call;
    const shell = interpolate(step.shell, contexts) || DEFAULT_SHELL;
    const template = SHELLS[shell] ?? shell;
    if (!template.includes("{0}")) throw new MissingHere("toolchain", `the ${shell} shell is not supported`);
    writeFileSync(files.script, interpolate(step.run, contexts));
    const command = split(template).map((word) => word.replace("{0}", () => files.script));
    const cwd = resolve(this.#machine.workspace, interpolate(step["working-directory"], contexts));
    const logStart = this.#job.log.length;
    const failure = await this.#processes
      .run(command, cwd, this.#machine.environmentForScript(this.#variablesOf(call)))
      .catch((error) => error);

    const calls = this.#machine.takeSystemCommands().map((text) => `\`${text}\``);
    if (calls.length > 0) call.skip("system", `${calls.join(", ")} would change this computer, and was not run`);
    if (failure instanceof ProcessFailure && failure.exitCode === COMMAND_NOT_FOUND) {
      const program = findMissingPreinstalled(this.#job.log.slice(logStart));
      if (program) throw new MissingHere("toolchain", `this computer has no ${program}`);
      if (this.#mayLackPrograms) throw new MissingHere("toolchain", "a command is missing after what was left out");
    }
    this.#didWork = true;
    if (failure) throw failure;
  }

  /** Returns the outputs of a composite action. Other actions write theirs to a file. */
  async #useAction(uses: string, call: StepCall): Promise<object | undefined> {
    const { event, source } = this.#plan.triggered;
    const { workspace } = this.#machine;
    if (isUnneededAction(uses)) return void call.skip("unneeded", "left out; no result depends on it");
    const given = (): Record<string, string> => interpolateAll(call.step.with, call.contexts);
    if (actionName(uses) === "actions/checkout") {
      const inputs = given();
      const name = inputs.repository || event.repo.fullName;
      const repo = event.repo.hub.repository(name) as HostedRepository | undefined;
      if (repo !== event.repo) throw new MissingHere("action", `it checks out another repository, ${name}`);
      if (!this.#plan.permissions.contents && repo.settings.private) throw new Error("Repository not found.");
      if (/true|recursive/.test(`${inputs.submodules} ${inputs.lfs}`)) {
        call.skip("action", "submodules and Git LFS files were not fetched");
      }
      return void (await checkout(repo, workspace, inputs, { ...source, token: this.#job.token }));
    }
    if (actionName(uses) === "actions/download-artifact") throw new MissingHere("action", "artifacts are not kept");
    const toolchain = toolchainOf(uses);
    if (toolchain) return this.#setUpToolchain(uses, toolchain, given(), call);

    const action = await loadAction(event.repo.hub, workspace, uses);
    if (!action)
      return void call.skip("action", `left out, because the local GitHub does not have ${actionName(uses)}`);
    const defaults = Object.entries(action.inputs ?? {}).map(([name, input]) => [name, input?.default]);
    const inputs = { ...interpolateAll(Object.fromEntries(defaults), call.contexts), ...given() };
    if (action.runs.using === "composite") return this.#runComposite(action, inputs, call);
    if (!/^node\d+$/.test(action.runs.using)) return void call.skip("action", "left out, because it needs Docker");
    this.#didWork = true;
    const env = this.#machine.environmentForAction({ ...this.#variablesOf(call), ...inputVariables(inputs) });
    await this.#processes.run([process.execPath, join(action.folder, String(action.runs.main))], workspace, env);
    return undefined;
  }

  async #runComposite(action: Action, inputs: object, { contexts, env, depth }: StepCall): Promise<object> {
    if (depth >= MAX_COMPOSITE_DEPTH) throw new Error(`Composite actions may nest only ${MAX_COMPOSITE_DEPTH} deep`);
    const github = { ...contexts.github, action_path: action.folder };
    const list: StepList = {
      contexts: { ...contexts, github, inputs, steps: {} },
      env,
      defaults: {},
      failed: false,
      depth: depth + 1,
    };
    await this.#runSteps(action.runs.steps ?? [], list);
    if (list.failed) throw new Error("A step of the composite action failed.");
    const outputs = Object.entries(action.outputs ?? {}).map(([name, { value }]) => [name, value]);
    return this.#halted
      ? {}
      : interpolateAll(Object.fromEntries(outputs), { ...list.contexts, env: this.#machine.env });
  }

  async #setUpToolchain(
    uses: string,
    toolchain: Toolchain,
    inputs: Record<string, string>,
    call: StepCall,
  ): Promise<object> {
    const { workspace, searchPath } = this.#machine;
    const [program] = toolchain.probe;
    const wanted = readWantedVersion(uses, inputs, workspace);
    const found = listInstallations(toolchain, searchPath);
    const chosen = chooseInstallation(found, wanted);
    if (!chosen) throw new MissingHere("toolchain", `this computer has no ${program} that works without your HOME`);
    if (!fitsVersion(chosen, wanted)) call.skip("toolchain", `${program} ${chosen.version} stands in for ${wanted}`);
    if (chosen !== found[0]) this.#machine.addPath(dirname(chosen.path));
    if (toolchain.script) {
      const env = this.#machine.environmentForScript({ ...this.#variablesOf(call), ...inputVariables(inputs) });
      await this.#processes.run(["bash", "-ec", toolchain.script, "bash", chosen.path], workspace, env).catch(() => {
        throw new MissingHere("toolchain", "the set-up failed on this computer");
      });
    }
    return toolchain.input ? { [toolchain.input]: chosen.version } : {};
  }

  #variablesOf({ contexts, files }: StepCall): Record<string, string> {
    const { permissions, triggered } = this.#plan;
    return {
      ...(permissions["id-token"] === "write" && idTokenVariables(triggered.event.repo.hub, this.#job.token)),
      ...contexts.env,
      ...files.variables,
      ...githubVariables(contexts.github),
    };
  }
}
