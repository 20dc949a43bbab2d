import { parse } from "yaml";
import type { Repository } from "../model/repository.js";
import { findWorkflowErrors } from "./validation.js";

export type DeclaredPermissions = "read-all" | "write-all" | Record<string, "read" | "write" | "none">;

export interface Trigger {
  types?: string | string[];
  workflows?: string | string[];
  inputs?: Record<string, { required?: boolean; default?: unknown; type?: string } | null>;
  outputs?: Record<string, { value: string }>;
  [filter: string]: unknown;
}

export interface RunDefaults {
  shell?: string;
  "working-directory"?: string;
}

export interface Step extends RunDefaults {
  id?: string;
  name?: string;
  if?: string | boolean;
  uses?: string;
  run?: string | boolean;
  background?: boolean;
  with?: Record<string, unknown>;
  env?: Record<string, unknown>;
  "continue-on-error"?: boolean | string;
  "timeout-minutes"?: number | string;
}

export interface JobDefinition {
  name?: string;
  if?: string | boolean;
  needs?: string | string[];
  permissions?: DeclaredPermissions;
  env?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
  strategy?: unknown;
  "runs-on"?: unknown;
  container?: unknown;
  services?: unknown;
  defaults?: { run?: RunDefaults };
  steps?: Step[];
  "continue-on-error"?: boolean | string;
  "timeout-minutes"?: number | string;
  /** A job that calls a workflow has these three in place of steps. */
  uses?: string;
  with?: Record<string, unknown>;
  secrets?: "inherit" | Record<string, string>;
}

export interface Workflow {
  path: string;
  name: string;
  runName?: string;
  on: Record<string, Trigger | undefined>;
  crons: string[];
  permissions?: DeclaredPermissions;
  env?: Record<string, unknown>;
  defaults?: { run?: RunDefaults };
  jobs: Record<string, JobDefinition>;
  /** Set when GitHub would refuse the file; it then has no trigger and no job. */
  error?: string;
}

const FOLDER = ".github/workflows";
const parsed = new Map<string, Workflow>();

export function listOf(value: unknown): string[] {
  return value === undefined || value === null ? [] : [value].flat().map(String);
}

function parseWorkflow(path: string, text: string): Workflow {
  try {
    const errors = findWorkflowErrors(path, text);
    if (errors.length > 0) throw new Error(errors.join("; "));
    // The parser's own tokens keep the indentation of a script that holds an expression, so they cannot be run.
    const { name = path, "run-name": runName, on, permissions, env, defaults, jobs } = parse(text);
    const triggers: [string, any][] =
      typeof on === "string" || Array.isArray(on) ? listOf(on).map((event) => [event, {}]) : Object.entries(on);
    const crons = (on.schedule ?? []).map(({ cron }: { cron: string }) => cron);
    return {
      path,
      name,
      runName,
      permissions,
      env,
      defaults,
      jobs,
      crons,
      on: Object.fromEntries(triggers.map(([event, trigger]) => [event, trigger ?? {}])),
    };
  } catch (error) {
    return { path, name: path, on: {}, crons: [], jobs: {}, error: (error as Error).message };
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
