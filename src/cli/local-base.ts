import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { removeEntry } from "../runtime/folders/entries.js";
import { openOwnFolder } from "../runtime/git/local-workspace.js";
import { ProjectRepository } from "../runtime/git/project-repository.js";
import { scratchFolder } from "../runtime/process/scratch-folder.js";
import type { Checkable } from "../steps/checks/trials.js";
import { FreshClones } from "../steps/fresh-clones.js";
import type { CliContext } from "./context.js";
import { copyPackages } from "./local-set-up.js";

/** An editable install imports the person's folder from anywhere, so the base's tests would run the work's code. */
const PYTHON_PACKAGE_FILES = ["pyproject.toml", "setup.py"];

/** The last commit from before a run began, so that work which a person has committed since is not taken for the base. */
export function findStartingCommit({ root, env }: CliContext, startedAt: string): string | undefined {
  const project = new ProjectRepository(root, env);
  if (project.line("rev-parse", "--show-prefix") !== undefined) return undefined;
  return project.line("rev-list", "-1", "--first-parent", `--before=${startedAt.replace(/\.\d+/, "")}`, "HEAD");
}

/**
 * The base of work in a person's own folder, with copies of their installed packages. `setup` is not run, since it could
 * change what they have installed.
 */
export async function openLocalBase(
  { root, env }: CliContext,
  commit: string,
): Promise<(Checkable & { close(): Promise<void> }) | undefined> {
  if (PYTHON_PACKAGE_FILES.some((name) => existsSync(join(root, name)))) return undefined;
  const storage = realpathSync(scratchFolder("base"));
  const clones = new FreshClones(await openOwnFolder({ folder: root, storage, env }), async ({ tree }) => {
    await copyPackages(new ProjectRepository(root, env), tree.folder);
    return {};
  });
  return { clones, commit, close: () => removeEntry(storage) };
}
