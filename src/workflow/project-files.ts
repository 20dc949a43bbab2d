/** Read-only files under one root: a project's rules, or the built-in catalog. Paths use `/`. */
export interface ProjectFiles {
  /** The file's text, or undefined when there is none. Throws a ProblemError when it is over the size limit. */
  read(path: string): string | undefined;
  /** The names in a folder, sorted; none when there is no such folder. */
  list(folder: string): string[];
}
