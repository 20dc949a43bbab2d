import type { Config } from "../config/config.js";
import type { Clock } from "../retry.js";
import type { Agents } from "../runtime/agents/agent.js";
import type { Repository, RepositoryReader } from "../runtime/git/repository.js";
import type { Box } from "../runtime/process/box.js";
import type { ProjectVariables } from "../runtime/secrets/project-variables.js";
import type { ProjectFiles } from "../workflow/project-files.js";
import type { Api } from "./client/api.js";
import type { JobId } from "./thread/events.js";

export interface Job extends JobId {
  startedAt: Date;
  /** When Actions would end the job. */
  endsAt: Date;
  /** The project's toolchains and services were left out, so steps and questions are for a successor. */
  lacksToolchains?: boolean;
  /** Aborts when the runner asks the job to stop. */
  signal: AbortSignal;
}

/** The GitHub App that Towpath acts as in one repository. */
export interface AppIdentity {
  id: number;
  /** The repository's signing keys. The first signs, and any of them verifies. */
  keys: readonly [string, ...string[]];
}

/** What it takes to read a thread, decide on it and reply. The App has no more than this. */
export interface ThreadServices {
  api: Api;
  repository: RepositoryReader;
  clock: Clock;
  /** The repository's page. */
  url: string;
  defaultBranch: string;
  refPrefix: string;
  /** The Actions workflow file that Towpath's jobs run, by its name. */
  workflowFile: string;
  /** The login under which Towpath's comments appear. Markers count in no one else's. */
  bot: string;
  app?: AppIdentity;
  catalog: { files: ProjectFiles; folder: string };
  /** Values that must never be stored or shown. */
  secrets: readonly string[];
  log(line: string): void;
}

/** All that a job uses of the world. Only a job can run steps and save. */
export interface Services extends ThreadServices {
  repository: Repository;
  job: Job;
  sessionKey?: string;
  /** How often a working job looks for commands. Only tests set it. */
  pollMs?: number;
  /** The value of a secret that the configuration names. */
  readSecret?(name: string): string | undefined;
  /** `scratch` is a new folder for the steps' HOMEs. Without it steps have no real files, and nothing is set up. */
  tools(config: Config): { box: Box; agents: Agents; variables?: ProjectVariables; scratch?: string };
}

/** The App has met something that only a job can work out. */
export class NeedsJob extends Error {}

/** For the few decisions that take a merge or a diff. Without a clone, they are left to a job. */
export function requireClone(repository: RepositoryReader | Repository): Repository {
  if ("merge" in repository) return repository;
  throw new NeedsJob();
}

export function mask({ secrets }: Pick<Services, "secrets">, text: string): string {
  return secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), text);
}
