import type { MemoryGit, Repository } from "../local-github/index.js";
import { textAt } from "./memory-repository.js";

/** The simulated project's tests fail while any file holds this word. */
export const BUG = "bug-";

export function findFilesWith(repo: Repository, commit: string, word: string) {
  const paths = [...(repo.git as MemoryGit).files(commit).keys()];
  return paths.filter((path) => path.endsWith(".txt") && textAt(repo, commit, path)?.includes(word));
}

/** The files that a pull request at this commit shows, when its base is at the other. */
export function listChangedFiles(repo: Repository, base: string, commit: string) {
  return repo.git.diff(repo.git.mergeBase(base, commit) ?? base, commit).map(({ path }) => path);
}

/** Equal for two commits exactly when these files are. */
export function describeFiles(repo: Repository, commit: string, paths: readonly string[]) {
  return JSON.stringify(paths.toSorted().map((path) => [path, textAt(repo, commit, path)]));
}
