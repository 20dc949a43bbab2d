import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quote } from "shlex";
import { findProgram } from "../../../src/runtime/process/paths.js";
import { runnerPath } from "../stage.js";
import type { PackageSources } from "./package-sources.js";

/**
 * Towpath passes no mirror's variable into the sandbox, and the project must not name this machine's. So the runner
 * gets a `bwrap` that adds them for the `setup` commands alone: the base's have the whole network, and the work's are
 * told to prefer their caches, whose entries are named after the mirror.
 */
function wrapBubblewrap(real: string, variables: Record<string, string>) {
  const added = Object.entries(variables).flatMap((pair) => ["--setenv", ...pair]);
  return `#!/bin/sh
for word; do
  [ "$word" = -- ] && break
  case $word in --share-net | NPM_CONFIG_PREFER_OFFLINE) exec ${[real, ...added].map(quote).join(" ")} "$@" ;; esac
done
exec ${quote(real)} "$@"
`;
}

/** What the runner needs to install packages as this machine does. Its files go in `folder`. */
export function runnerEnvironment({ network, mirrors, npmrc }: PackageSources, folder: string) {
  // The sandbox shows the folders on PATH, but hides any file called npmrc.
  const programs = join(folder, "programs");
  const registries = join(programs, "registries.ini");
  // As npm's global file, so that the project's own .npmrc still wins.
  const variables = { ...mirrors, ...(npmrc.length > 0 && { NPM_CONFIG_GLOBALCONFIG: registries }) };
  const path = runnerPath();
  if (Object.keys(variables).length === 0) return { ...network, PATH: path };

  mkdirSync(programs, { recursive: true });
  writeFileSync(registries, `${npmrc.join("\n")}\n`);
  const bwrap = findProgram("bwrap", path);
  if (bwrap) writeFileSync(join(programs, "bwrap"), wrapBubblewrap(bwrap, variables), { mode: 0o755 });
  return { ...network, ...variables, PATH: [programs, path].join(delimiter) };
}
