import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { runnerPath } from "../stage.js";
import type { PackageSources } from "./package-sources.js";

/** The programs that rustup puts on PATH need the person's HOME, which jobs lack. The toolchain's own do not. */
function findRustFolders(project?: string) {
  const env = { ...process.env, RUSTUP_AUTO_INSTALL: "0" };
  const { status, stdout } = spawnSync("rustup", ["which", "cargo"], { cwd: project, env, encoding: "utf8" });
  return status === 0 ? [dirname(stdout.trim())] : [];
}

/** The runner's variables for installing packages as this machine does, and those that steps need. Files go in `folder`. */
export function describeRunner({ network, mirrors, npmrc }: PackageSources, folder: string, project?: string) {
  // The sandbox shows the folders on PATH, but hides any file called npmrc.
  const shown = join(folder, "settings");
  const registries = join(shown, "registries.ini");
  mkdirSync(shown, { recursive: true });
  writeFileSync(registries, `${npmrc.join("\n")}\n`);
  // As npm's global file, so that the project's own .npmrc still wins.
  const variables = { ...mirrors, ...(npmrc.length > 0 && { NPM_CONFIG_GLOBALCONFIG: registries }) };
  const env = { ...network, ...variables, PATH: [shown, ...findRustFolders(project), runnerPath()].join(delimiter) };
  return { env, passEnv: Object.keys(variables) };
}
