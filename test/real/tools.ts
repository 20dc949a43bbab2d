import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { networkInterfaces } from "node:os";
import { join, resolve } from "node:path";
import { ADAPTERS } from "../../src/runtime/agents/adapters.js";
import { pinned } from "../../src/runtime/agents/install.js";
import { findToolPackage, TOOLS } from "../local-github/core/tool-packages.js";

/** Holds the pinned agent CLIs, laid out as `createAgents` reuses them. */
export const TOOL_CACHE = join(TOOLS, "agents");

function required(path: string) {
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
    throw new Error("Real tools run only where there is no network. Use `npm run test:real`.");
  }
  if (!existsSync(path)) throw new Error(`${path} is missing. Run .ci/install-tools.`);
  return path;
}

/** `node` is Node.js 24, which runs actions on GitHub. */
export function tool(name: "bwrap" | "act" | "actionlint" | "zizmor" | "node") {
  return required(join(TOOLS, "conda/bin", name));
}

export function runnerTool(name: "pytest" | "go" | "python") {
  return required(join(TOOLS, "runners/bin", name));
}

/** The machine's rustup, or the folder of its default toolchain. */
export function rustTool(name: "rustup" | "toolchain") {
  return realpathSync(required(join(TOOLS, "rust", name)));
}

export function loadToolPackage(name: "playwright-core" | "@copilotkit/aimock") {
  return createRequire(join(findToolPackage(name), "package.json"))(name);
}

/** A `node_modules` folder that holds Vitest. */
export function vitestPackages() {
  return required(join(TOOLS, "vitest/node_modules"));
}

export function pnpmProgram() {
  return required(join(TOOLS, "pnpm/node_modules/pnpm/bin/pnpm.cjs"));
}

/** A PATH for a job: the system's programs, then the installed ones. */
export function jobPath() {
  return `${process.env.PATH}:${resolve(tool("bwrap"), "..")}`;
}

/** The command that starts a pinned CLI. */
export function agentCommand(name: string) {
  const adapter = ADAPTERS.get(name);
  if (!adapter) throw new Error(`There is no agent called ${name}.`);
  const { argv } = pinned(adapter, TOOL_CACHE);
  for (const path of argv) required(path);
  return argv;
}
