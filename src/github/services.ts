import type { Config } from "../config/config.js";
import type { Clock } from "../retry.js";
import type { Agents } from "../runtime/agents/agent.js";
import type { Repository } from "../runtime/git/repository.js";
import type { Box } from "../runtime/process/box.js";
import type { ProjectFiles } from "../workflow/project-files.js";
import type { Api } from "./client/api.js";
import type { JobId } from "./thread/events.js";

export interface Job extends JobId {
  /** The Actions workflow file that this job runs, by its name. */
  workflowFile: string;
  startedAt: Date;
  /** When Actions would end the job. */
  endsAt: Date;
  /** Aborts when the runner asks the job to stop. */
  signal: AbortSignal;
}

/** The GitHub App that Towpath acts as in one repository. */
export interface AppIdentity {
  id: number;
  /** The repository's signing keys. The first signs, and any of them verifies. */
  keys: readonly [string, ...string[]];
}

/** All that `reconcile` uses of the world. */
export interface Services {
  api: Api;
  repository: Repository;
  clock: Clock;
  /** How often a working job looks for commands. Only tests set it. */
  pollMs?: number;
  job: Job;
  /** The repository's page. */
  url: string;
  defaultBranch: string;
  refPrefix: string;
  /** The login under which Towpath's comments appear. Markers count in no one else's. */
  bot: string;
  app?: AppIdentity;
  catalog: { files: ProjectFiles; folder: string };
  /** Values that must never be stored or shown. */
  secrets: readonly string[];
  sessionKey?: string;
  tools(config: Config): { box: Box; agents: Agents };
  log(line: string): void;
}

export function mask({ secrets }: Pick<Services, "secrets">, text: string): string {
  return secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), text);
}
