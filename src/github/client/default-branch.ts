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

export async function defaultTip({
  repository,
  defaultBranch,
}: Pick<ThreadServices, "repository" | "defaultBranch">): Promise<string> {
  const tip = await repository.fetch(`refs/heads/${defaultBranch}`);
  if (tip === undefined) throw new Error(`the default branch ${defaultBranch} does not exist`);
  return tip;
}
