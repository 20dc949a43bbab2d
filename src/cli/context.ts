import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ProblemError } from "../problem.js";

/** Where and when a command runs. The environment is read here and nowhere else. */
export interface CliContext {
  /** The project. */
  root: string;
  /** The built product. */
  dist: string;
  /** The built-in workflows. */
  catalogFolder: string;
  env: Readonly<Record<string, string | undefined>>;
  /** When this process began, in milliseconds. */
  began: number;
}

export function readCliContext(dist: string): CliContext {
  const env = { ...process.env };
  const root = resolve(env.SPECIFY_INIT_DIR?.trim() || ".");
  if (!existsSync(root) || !statSync(root).isDirectory()) {
    throw new ProblemError({
      code: "project.not-found",
      message: `SPECIFY_INIT_DIR names ${root}, which is not a folder.`,
      next: "Set it to the project's root, or unset it.",
    });
  }
  return {
    root,
    dist,
    catalogFolder: join(dist, "action", "catalog"),
    env,
    began: Date.now() - process.uptime() * 1000,
  };
}
