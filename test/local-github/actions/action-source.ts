import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import type { Hub } from "../core/hub.js";
import type { HostedRepository } from "../hosted-repository.js";
import { checkout } from "./checkout.js";
import type { Step } from "./workflows.js";

export interface Action {
  folder: string;
  inputs?: Record<string, { default?: unknown } | null>;
  outputs?: Record<string, { value?: string }>;
  runs: { using: string; main?: string; steps?: Step[] };
}

async function download(hub: Hub, workspace: string, uses: string): Promise<string | undefined> {
  const [, name = "", path = "", ref = ""] = /^([^/]+\/[^/@]+)\/?([^@]*)@(.+)$/.exec(uses) ?? [];
  const repo = hub.repository(name) as HostedRepository | undefined;
  if (!repo) return undefined;
  const folder = join(workspace, "../_actions", name, ref);
  if (!existsSync(folder)) {
    await checkout(repo, folder, { ref, "persist-credentials": "false" }, { ref, sha: "", token: "" });
  }
  return join(folder, path);
}

/** An action in the workspace or in a repository of the local GitHub. Undefined for any other: nothing is downloaded. */
export async function loadAction(hub: Hub, workspace: string, uses: string): Promise<Action | undefined> {
  const folder = uses.startsWith("./") ? resolve(workspace, uses) : await download(hub, workspace, uses);
  if (!folder) return undefined;
  const manifest = ["action.yml", "action.yaml"].map((name) => join(folder, name)).find(existsSync);
  if (manifest) return { ...parse(readFileSync(manifest, "utf8")), folder };
  if (existsSync(join(folder, "Dockerfile"))) return { folder, runs: { using: "docker" } };
  throw new Error(`Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '${folder}'.`);
}

export function inputVariables(inputs: Record<string, string>): Record<string, string> {
  const entries = Object.entries(inputs);
  return Object.fromEntries(
    entries.map(([name, value]) => [`INPUT_${name.replaceAll(" ", "_").toUpperCase()}`, value]),
  );
}
