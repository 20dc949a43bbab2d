import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { copyEntry } from "../../../runtime/folders/entries.js";
import type { Dependence, FileUse } from "../../../runtime/folders/file-use.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import type { Box, Mount, ProgramResult, UserFolders } from "../../../runtime/process/box.js";
import type { ProjectVariables } from "../../../runtime/secrets/project-variables.js";
import { runSetUp, type SetUpFailure } from "../../../steps/set-up.js";

/** Without these, package managers ask the registry for things that their caches cannot hold, or hold already. */
const PREFER_CACHES = {
  NPM_CONFIG_PREFER_OFFLINE: "true",
  NPM_CONFIG_AUDIT: "false",
  NPM_CONFIG_UPDATE_NOTIFIER: "false",
  PNPM_CONFIG_PREFER_OFFLINE: "true",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
};

export interface SetUpTools {
  box: Box;
  /** The configuration's `setup`. */
  commands: readonly string[];
  env(): Record<string, string>;
  variables?: ProjectVariables;
  mounts: readonly Mount[];
  log(line: string): void;
}

export interface CommandsRequest {
  tree: WorkTree;
  use: FileUse;
  userFolders: UserFolders;
  commands: readonly string[];
  /** In the sandbox, only `approved` code has the open network and the set-up secrets. */
  code: "approved" | "unapproved";
  /** What the log calls the files. */
  subject: string;
  signal: AbortSignal;
}

export interface CommandsResult {
  /** For each command that passed, what it and those before it depend on. */
  passed: Dependence[];
  failure?: SetUpFailure;
  /** The commands that asked for a host in vain. */
  blocked: { index: number; script: string; ran: ProgramResult }[];
}

/** Runs set-up commands in order, up to the first that fails. */
export async function runCommands(tools: SetUpTools, request: CommandsRequest): Promise<CommandsResult> {
  const { tree, use, userFolders, signal } = request;
  // Without a sandbox nothing can be withheld, and no base is set up to fill the caches.
  const isApproved = request.code === "approved" || !tools.box.sandboxed;
  const result: CommandsResult = { passed: [], blocked: [] };
  for (const script of request.commands) {
    tools.log(`Set-up${request.subject && ` of ${request.subject}`}: ${script}`);
    const { ran, problem } = await runSetUp(tools.box, {
      script,
      folder: tree.folder,
      env: { ...(!isApproved && PREFER_CACHES), ...tools.env() },
      mounts: [...tree.mounts, ...tools.mounts],
      network: isApproved ? "open" : undefined,
      userFolders,
      signal,
    });
    if (ran.blockedHosts.length > 0) result.blocked.push({ index: result.passed.length, script, ran });
    if (problem) return { ...result, failure: { problem, ran } };
    result.passed.push(use.findDependence());
  }
  return result;
}

export function hasSetUpSecrets({ box, variables }: SetUpTools): boolean {
  return box.sandboxed && variables?.hasSetUpSecrets === true;
}

/** A new HOME and /tmp under `storage`. Each is a copy of the one given, or else empty. */
export async function makeUserFolders(storage: string, from: Partial<UserFolders> = {}): Promise<UserFolders> {
  const root = mkdtempSync(join(storage, "user-"));
  const made = { home: join(root, "home"), tmp: join(root, "tmp"), formerFolder: from.formerFolder };
  for (const key of ["home", "tmp"] as const) {
    const source = from[key];
    if (source) await copyEntry(source, made[key]);
    else mkdirSync(made[key]);
  }
  return made;
}
