import { listParents, locate, statIfPresent } from "../folders/file-names.js";
import type { DotGit } from "./dot-git.js";
import { type FolderIndex, readIndex } from "./folder-index.js";
import { RUN_PATHS } from "./git.js";
import { findPackageFolder } from "./package-folders.js";

/** A package folder with more files than this is no test fixture. */
const MAX_FIXTURE_FILES = 100;

/** New files that a step has added to its own git. */
export interface StagedFiles {
  /** They are committed, even if git ignores them or set-up made them. */
  wanted: string[];
  /** They belong to installed packages, which the next install would overwrite. */
  installed: string[];
}

interface StagedSearch {
  index: FolderIndex;
  dotGit: DotGit;
  ignoredBefore: ReadonlySet<string>;
  beganAt: number;
}

/** The step's git ignores set-up's files too, so `git add -A` stages none of them: it takes `git add -f`. */
export async function findStagedFiles({ index, dotGit, ignoredBefore, beganAt }: StagedSearch): Promise<StagedFiles> {
  const [own, tracked] = await Promise.all([dotGit.readIndex(), readIndex(index.git, index.file)]);
  const added = new Set([...own.keys()].filter((path) => !tracked.has(path)));
  if (added.size === 0) return { wanted: [], installed: [] };
  // The step can write any path into its index, so only those count that git itself finds in the folder.
  const present = await index.list(["ls-files", "-z", "--others"]);
  const staged = present.filter((path) => added.has(path) && !RUN_PATHS.some((start) => path.startsWith(start)));

  const counts = new Map<string | undefined, number>();
  for (const folder of staged.map(findPackageFolder)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const isInstalled = (path: string): boolean => {
    const folder = findPackageFolder(path);
    if (folder === undefined) return false;
    const isAtTop = listParents(folder).length === 0;
    return isAtTop || ignoredBefore.has(folder) || (counts.get(folder) as number) > MAX_FIXTURE_FILES;
  };
  const installed = staged.filter(isInstalled);
  // `git add -Af` takes the packages, and with them all of set-up's output, which the step has not chosen.
  const isChosen = (path: string): boolean =>
    installed.length === 0 || (statIfPresent(locate(index.folder, path))?.ctimeMs ?? 0) >= beganAt;
  return { wanted: staged.filter((path) => !isInstalled(path) && isChosen(path)), installed };
}
