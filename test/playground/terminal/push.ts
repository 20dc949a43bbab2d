import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { git, identity } from "../../local-github/git/command.js";
import { startCommand } from "../manual/command.mjs";
import type { Stage } from "../stage.js";
import { EXIT } from "./addresses.mjs";
import { PlayError, type Terminal } from "./terminal.js";

interface Change {
  login: string;
  /** One that does not exist starts from the default branch. */
  branch: string;
  message: string;
  argv: string[];
}

/** Runs a person's command in a fresh clone, with no sandbox, then commits what it changed and pushes. */
export async function pushChange(
  { repo, folder }: Stage,
  terminal: Terminal,
  { login, branch, message, argv }: Change,
) {
  const clone = mkdtempSync(join(folder, "clone-"));
  const env = identity(login, `${login}@users.noreply.github.com`);
  const run = async (...args: string[]) => String(await git(clone, args, { env })).trim();
  try {
    await run("check-ref-format", "--branch", branch);
    await run("clone", "--quiet", "--branch", repo.branchTip(branch) ? branch : repo.defaultBranch, repo.gitDir, ".");
    await run("remote", "set-url", "origin", repo.cloneUrl(login));
    const before = await run("rev-parse", "HEAD");
    // A variable such as GIT_DIR would point the command at another repository.
    const own = Object.entries(terminal.env).filter(([name]) => !name.startsWith("GIT_"));
    const options = { cwd: clone, env: { ...Object.fromEntries(own), ...env } };
    const code = await terminal.attach(startCommand(argv, terminal.write, options));
    if (code !== 0) throw new PlayError("The command failed, so nothing was pushed.", code);

    await run("add", "--all");
    if (await run("status", "--porcelain")) await run("commit", "--quiet", "--message", message);
    const commit = await run("rev-parse", "HEAD");
    if (commit === before) throw new PlayError("The command changed nothing, so nothing was pushed.", EXIT.refused);
    // The command may have rewritten commits, but a push that came in meanwhile must not be lost.
    await run("push", "--quiet", "--force-with-lease", "origin", `HEAD:refs/heads/${branch}`);
    return commit;
  } finally {
    await rm(clone, { recursive: true, force: true });
  }
}
