import { parse } from "yaml";
import type { Repository } from "../model/repository.js";

export type DeclaredPermissions = "read-all" | "write-all" | Record<string, "read" | "write" | "none">;

export interface Trigger {
  types?: string | string[];
  workflows?: string | string[];
  inputs?: Record<string, { required?: boolean; default?: unknown } | null>;
  [filter: string]: unknown;
}

export interface Step {
  id?: string;
  name?: string;
  if?: string | boolean;
  uses?: string;
  run?: string | boolean;
  shell?: string;
  with?: Record<string, unknown>;
  env?: Record<string, unknown>;
  "working-directory"?: string;
  "continue-on-error"?: boolean;
}

export interface JobDefinition {
  name?: string;
  if?: string | boolean;
  needs?: string | string[];
  permissions?: DeclaredPermissions;
  env?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
  steps?: Step[];
  "timeout-minutes"?: number;
}

export interface Workflow {
  path: string;
  name: string;
  runName?: string;
  on: Record<string, Trigger | undefined>;
  crons: string[];
  permissions?: DeclaredPermissions;
  env?: Record<string, unknown>;
  jobs: Record<string, JobDefinition>;
  /** Set when the file cannot be read; it then has no trigger and no job. */
  error?: string;
}

const FOLDER = ".github/workflows";
const parsed = new Map<string, Workflow>();

export function listOf(value: unknown): string[] {
  return value === undefined ? [] : [value].flat().map(String);
}

function parseWorkflow(path: string, text: string): Workflow {
  try {
    const { name = path, "run-name": runName, on, permissions, env, jobs } = parse(text);
    if (!on || !jobs) throw new Error("A workflow needs `on` and `jobs`");
    const triggers: [string, any][] =
      typeof on === "string" || Array.isArray(on) ? listOf(on).map((event) => [event, {}]) : Object.entries(on);
    const crons = (on.schedule ?? []).map(({ cron }: { cron: string }) => cron);
    return {
      path,
      name,
      runName,
      permissions,
      env,
      jobs,
      crons,
      on: Object.fromEntries(triggers.map(([event, trigger]) => [event, trigger ?? {}])),
    };
  } catch (error) {
    return { path, name: path, on: {}, crons: [], jobs: {}, error: String(error) };
  }
}

export function workflowsAt(repo: Repository, commit: string | undefined): Workflow[] {
  const entries = (commit && repo.git.list(commit, FOLDER)) || [];
  return entries
    .filter(({ type, path }) => type === "blob" && /\.ya?ml$/.test(path))
    .map(({ path, sha }) => {
      const workflow = parsed.get(sha + path) ?? parseWorkflow(`${FOLDER}/${path}`, String(repo.git.blob(sha)));
      parsed.set(sha + path, workflow);
      return workflow;
    });
}
