import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { SystemCommandStubs } from "./system-commands.js";

export interface RunnerOptions {
  /** Added to every step's environment; it may replace PATH. */
  runnerEnv: Record<string, string>;
  /** From SIGINT to SIGTERM, and from SIGTERM to the kill. */
  cancelGraceMs: [number, number];
}

/** The files through which one step talks to the runner. */
export interface StepFiles {
  script: string;
  variables: Record<string, string>;
}

const COMMAND_FILES = ["OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY"];

export function basePath({ runnerEnv }: RunnerOptions): string {
  return runnerEnv.PATH ?? [dirname(process.execPath), process.env.PATH].join(delimiter);
}

function parseAssignments(text: string): Record<string, string> {
  const assignment = /^([^=\n]+?)(?:<<(.+)\n([\s\S]*?)\n?^\2|=(.*))$/gm;
  return Object.fromEntries([...text.matchAll(assignment)].map(([, key, , block, line]) => [key, block ?? line]));
}

/** A job's fresh folders and environment. Of the user's environment, only PATH gets in. */
export class JobMachine {
  readonly workspace: string;
  /** The `runner` context. */
  readonly runner: Record<"os" | "arch" | "temp" | "tool_cache", string>;
  /** The `env` context, which steps add to. */
  env: Record<string, string> = {};
  readonly #folder: string;
  readonly #options: RunnerOptions;
  #path: string[] = [];
  #steps = 0;
  #stubs: SystemCommandStubs | undefined;

  constructor(folder: string, repositoryName: string, options: RunnerOptions) {
    this.#folder = folder;
    this.#options = options;
    this.workspace = join(folder, "work", repositoryName, repositoryName);
    this.runner = {
      os: process.platform === "darwin" ? "macOS" : "Linux",
      arch: process.arch.toUpperCase(),
      temp: join(folder, "temp"),
      tool_cache: join(folder, "tools"),
    };
  }

  createFolders(): void {
    for (const folder of [join(this.#folder, "home"), this.runner.temp, this.runner.tool_cache, this.workspace]) {
      mkdirSync(folder, { recursive: true });
    }
  }

  get searchPath(): string {
    return [...this.#path, basePath(this.#options)].join(delimiter);
  }

  addPath(folder: string): void {
    this.#path = [folder, ...this.#path];
  }

  createStepFiles(): StepFiles {
    const prefix = join(this.runner.temp, `step-${this.#steps++}`);
    const variables = Object.fromEntries(
      COMMAND_FILES.map((name) => [`GITHUB_${name}`, `${prefix}-${name.toLowerCase()}`]),
    );
    for (const file of Object.values(variables)) writeFileSync(file, "");
    return { script: `${prefix}-script`, variables };
  }

  /** Takes in the variables and folders that a step added, and returns the rest of what it wrote. */
  readStepFiles({ variables }: StepFiles): { outputs: Record<string, string>; summary: string } {
    const read = (name: string): string => readFileSync(String(variables[`GITHUB_${name}`]), "utf8");
    this.env = { ...this.env, ...parseAssignments(read("ENV")) };
    for (const folder of read("PATH").split("\n").filter(Boolean)) this.addPath(folder);
    return { outputs: parseAssignments(read("OUTPUT")), summary: read("STEP_SUMMARY") };
  }

  environmentForAction(own: Record<string, string>): Record<string, string> {
    const runner = Object.entries(this.runner).map(([key, value]) => [`RUNNER_${key.toUpperCase()}`, value]);
    return {
      HOME: join(this.#folder, "home"),
      LANG: "C.UTF-8",
      CI: "true",
      GITHUB_ACTIONS: "true",
      GIT_CONFIG_NOSYSTEM: "1",
      ...Object.fromEntries(runner),
      ...this.#options.runnerEnv,
      ...own,
      PATH: own.PATH ? [...this.#path, own.PATH].join(delimiter) : this.searchPath,
    };
  }

  /** Keeps a script's system commands and its `npm install --global` from changing the user's computer. */
  environmentForScript(own: Record<string, string>): Record<string, string> {
    this.#stubs ??= new SystemCommandStubs(join(this.#folder, "stubs"));
    const prefix = join(this.runner.tool_cache, "npm");
    const env = this.environmentForAction({ NPM_CONFIG_PREFIX: prefix, ...own });
    return { ...env, PATH: [this.#stubs.folder, join(prefix, "bin"), env.PATH].join(delimiter) };
  }

  takeSystemCommands(): string[] {
    return this.#stubs?.takeCalls() ?? [];
  }
}
