import { CONFIG_PATH, type Config } from "../../config/config.js";
import { parseConfig } from "../../config/read-config.js";
import type { Problem } from "../../problem.js";
import type { ThreadServices } from "../services.js";
import { ifMissing } from "./api.js";

export type LiveConfig = { config: Config } | { problem: Problem };

export async function readLiveConfig({ api: { octokit, repo } }: Pick<ThreadServices, "api">): Promise<LiveConfig> {
  const request = octokit.repos.getContent({ ...repo, path: CONFIG_PATH, mediaType: { format: "raw" } });
  const file = await request.catch(ifMissing);
  return parseConfig(file && String(file.data));
}

export async function defaultTip(
  services: Pick<ThreadServices, "api" | "repository" | "defaultBranch">,
): Promise<string> {
  const tip = await services.repository.fetch(`refs/heads/${services.defaultBranch}`);
  if (tip !== undefined) return tip;
  if (await followDefaultBranch(services)) return defaultTip(services);
  throw new Error(`the default branch ${services.defaultBranch} does not exist`);
}

/** A job takes the name from its event, and can outlive it by hours. Returns whether the name has changed. */
export async function followDefaultBranch(services: Pick<ThreadServices, "api" | "defaultBranch">): Promise<boolean> {
  const { data } = await services.api.octokit.repos.get(services.api.repo);
  if (data.default_branch === services.defaultBranch) return false;
  services.defaultBranch = data.default_branch;
  return true;
}
