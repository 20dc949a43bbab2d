import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ProblemError } from "../../problem.js";
import { removeEntry } from "../folders/entries.js";
import { MAX_OUTPUT_BYTES } from "../process/box.js";
import type { Environment } from "../process/paths.js";
import { runProcess } from "../process/process.js";
import type { Adapter } from "./adapter.js";
import { SECRET_NAMES } from "./keys.js";

export interface InstalledAgent {
  folder: string;
  argv: string[];
}

interface InstallOptions {
  toolCache: string;
  env: Environment;
  log(line: string): void;
}

/** Where the pinned CLI is, or would be. */
export function pinned({ name, npm }: Adapter, toolCache: string): InstalledAgent {
  const folder = join(toolCache, `${name}-${npm.version}`);
  const program = join(folder, "node_modules", npm.program);
  return { folder, argv: program.endsWith(".js") ? [process.execPath, program] : [program] };
}

/** Installs the pinned CLI unless it is there. A folder gets its name only once it is whole. */
export async function install(
  adapter: Adapter,
  { toolCache, env, log }: InstallOptions,
  signal: AbortSignal,
): Promise<InstalledAgent> {
  const { npm, title } = adapter;
  const installed = pinned(adapter, toolCache);
  const whole = (folder: string): boolean => existsSync(join(folder, "node_modules", npm.program));
  if (whole(installed.folder)) return installed;

  log(`Installing ${title} ${npm.version}.`);
  mkdirSync(toolCache, { recursive: true });
  const staging = mkdtempSync(`${installed.folder}.partial-`);
  try {
    const flags = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund", "--no-global"];
    const result = await runProcess({
      argv: ["npm", "install", "--prefix", staging, ...flags, `${npm.name}@${npm.version}`],
      cwd: staging,
      env: Object.fromEntries(Object.entries(env).filter(([name]) => !SECRET_NAMES.includes(name))),
      timeoutSeconds: 600,
      maxOutputBytes: MAX_OUTPUT_BYTES,
      signal,
    });
    if (result.exitCode !== 0 || !whole(staging)) {
      throw new ProblemError({
        code: "agent.install",
        message: `npm could not install ${npm.name}@${npm.version} for ${process.platform} on ${process.arch}.`,
        next: "Check that the runner has npm and can reach its registry.",
        detail: result.stderr.trim().slice(-2000),
      });
    }
    // Another job on this machine may have finished first.
    if (!whole(installed.folder)) {
      await removeEntry(installed.folder);
      renameSync(staging, installed.folder);
    }
    return installed;
  } finally {
    await removeEntry(staging);
  }
}
