import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { runnerPath } from "../stage.js";
import type { PackageSources } from "./package-sources.js";

/** The runner's variables for installing packages as this machine does, and those that steps need. Files go in `folder`. */
export function describeRunner({ network, mirrors, npmrc }: PackageSources, folder: string) {
  // The sandbox shows the folders on PATH, but hides any file called npmrc.
  const shown = join(folder, "settings");
  const registries = join(shown, "registries.ini");
  mkdirSync(shown, { recursive: true });
  writeFileSync(registries, `${npmrc.join("\n")}\n`);
  // As npm's global file, so that the project's own .npmrc still wins.
  const variables = { ...mirrors, ...(npmrc.length > 0 && { NPM_CONFIG_GLOBALCONFIG: registries }) };
  const env = { ...network, ...variables, PATH: [shown, runnerPath()].join(delimiter) };
  return { env, passEnv: Object.keys(variables) };
}
