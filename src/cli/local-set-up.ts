import { basename, dirname, join } from "node:path";
import type { Config } from "../config/config.js";
import { copyEntry, statEntry } from "../runtime/folders/entries.js";
import { FileUse } from "../runtime/folders/file-use.js";
import { INSTALL_FOLDERS } from "../runtime/git/package-folders.js";
import type { ProjectRepository } from "../runtime/git/project-repository.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { Box } from "../runtime/process/box.js";
import { realPath } from "../runtime/process/paths.js";
import { FreshClones } from "../steps/fresh-clones.js";
import { runSetUp, type SetUpResult } from "../steps/set-up.js";

export interface LocalSetUp {
  project: ProjectRepository;
  config: Config;
  box: Box;
  signal: AbortSignal;
}

/** Makes a scratch checkout ready for tests: with `setup`, or else with copies of the packages that the person installed. */
export async function setUpLocally(
  { folder }: WorkTree,
  { project, config, box, signal }: LocalSetUp,
): Promise<SetUpResult> {
  if (config.setup.length === 0) {
    await copyPackages(project, folder);
    return {};
  }
  const use = await FileUse.watch(folder);
  for (const script of config.setup) {
    const { ran, problem } = await runSetUp(box, { script, folder, env: {}, network: "open", signal });
    if (problem) return { failure: { ran, problem }, dependsOn: use.findDependence() };
  }
  return { dependsOn: use.findDependence() };
}

export function createLocalClones(origin: WorkTree, setUp: LocalSetUp): FreshClones {
  return new FreshClones(origin, async ({ tree, skipsSetUp }) => (skipsSetUp ? {} : setUpLocally(tree, setUp)));
}

/** Copies and not links, so that an agent which changes a package changes it in no other folder. */
export async function copyPackages(project: ProjectRepository, folder: string): Promise<void> {
  const ignored = project.attempt("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory");
  for (const path of ignored.stdout.split("\0").filter((each) => INSTALL_FOLDERS.includes(basename(each)))) {
    const target = join(folder, path).replace(/\/$/, "");
    const isFree = realPath(dirname(target)) === dirname(target) && !statEntry(target);
    const source = realPath(join(project.root, path));
    if (isFree && source) await copyEntry(source, target);
  }
}
