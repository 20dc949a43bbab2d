import type { Budget } from "../engine/events.js";
import type { ApproverRules } from "../workflow/model.js";

export const CONFIG_PATH = ".github/towpath.yml";

export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

export interface AgentSetting {
  agent?: string;
  model?: string;
  effort?: Effort;
}

export interface AgentDefinition {
  /** Another agent that stands in for this name. */
  use?: string;
  model?: string;
  effort?: Effort;
  command?: string[];
  api?: string;
}

export interface WorkflowSetting extends AgentSetting {
  inputs?: Record<string, string | number | boolean>;
  steps?: Record<string, AgentSetting>;
  gates?: Record<string, ApproverRules>;
}

export interface ConfiguredTask {
  workflow?: string;
  title: string;
  body: string;
  inputs?: Record<string, string | number | boolean>;
  /** A cron line that the Actions workflow file also lists. */
  schedule?: string;
}

/** Caps on all of a repository's runs together. */
export interface Limits {
  runs: number;
  daily_cost: number;
}

/** One part of a monorepo. */
export interface Package {
  /** From the repository's top, without `./` or a last `/`. */
  root: string;
  /** The label that chooses it, when that is not its name. */
  label?: string;
  setup?: string[];
  test?: string;
  env?: Record<string, string>;
  gates?: Record<string, ApproverRules>;
}

/** `.github/towpath.yml` with its defaults filled in. Keys are spelled as in the file, which `{{ config.* }}` reads. */
export interface Config extends AgentSetting {
  /** What the plain `towpath` label starts. */
  workflow: string;
  /** The branch that new runs start from and merge into. Without it, the default branch. */
  base?: string;
  agents: Record<string, AgentDefinition>;
  roles: Record<string, AgentSetting>;
  workflows: Record<string, WorkflowSetting>;
  /** By gate id; `*` is every gate. */
  gates: Record<string, ApproverRules>;
  tasks: Record<string, ConfiguredTask>;
  packages: Record<string, Package>;
  /** Never in the file: the package whose settings have been laid over these. */
  package?: string;
  setup: string[];
  test: string;
  /** `ci`: on GitHub, the project's own CI stands in for running `test`. */
  checks?: "test" | "ci";
  env: Record<string, string>;
  /** Names of the job's plain variables. */
  pass_env: string[];
  /** Names of the job's secrets. Only set-up on the base has those under `setup`. */
  secrets: { setup: string[]; test: string[]; submodules?: string };
  /** Both are fetched unless they are turned off here. */
  checkout?: { submodules?: boolean; lfs?: boolean };
  sandbox: boolean;
  network: { hosts: string[]; ports: number[] };
  /** Agents whose log-in cannot be proxied, and may hold it themselves. */
  accept_exposed_login: string[];
  budget: Budget;
  limits: Limits;
  /** An agent that prints nothing for this long is ended. */
  idle_minutes: number;
  /** Only `/towpath <command>` is a command. */
  require_prefix: boolean;
  /** The GitHub Apps whose start labels count like a writer's. */
  trusted_apps?: string[];
  /** 0 for never. */
  remind_after_days: number;
  /** What becomes of a pull request that has passed: nothing, a merge once its CI is green, or GitHub's auto-merge. */
  merge: "never" | "when-green" | "auto";
  merge_method: "merge" | "squash" | "rebase";
}

export const DEFAULT_CONFIG: Config = {
  workflow: "spec-plan-build",
  agents: {},
  roles: {},
  workflows: {},
  gates: {},
  tasks: {},
  packages: {},
  setup: [],
  test: "",
  env: {},
  pass_env: [],
  secrets: { setup: [], test: [] },
  sandbox: true,
  network: { hosts: [], ports: [] },
  accept_exposed_login: [],
  budget: { cost: 25, calls: 200, minutes: 240 },
  limits: { runs: 5, daily_cost: 100 },
  idle_minutes: 15,
  require_prefix: false,
  remind_after_days: 0,
  merge: "never",
  merge_method: "squash",
};
