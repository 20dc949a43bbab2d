import { spawnSync } from "node:child_process";
import type { Env } from "../../runtime/git/git.js";

export interface LocalCheckout {
  /** The repository's top, where Actions looks for `.github`. Outside git, the folder itself. */
  root: string;
  origin?: string;
}

export function checkoutAround(folder: string, env: Env): LocalCheckout {
  const git = (...args: string[]): string | undefined =>
    spawnSync("git", args, { cwd: folder, env, encoding: "utf8" }).stdout?.trim() || undefined;
  return { root: git("rev-parse", "--show-toplevel") ?? folder, origin: git("remote", "get-url", "origin") };
}
