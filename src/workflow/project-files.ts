import { posix } from "node:path";

/** The most that one workflow, overlay, prompt or configuration file may hold. */
export const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** Read-only files under one root: a project's rules, or the built-in catalog. Paths use `/`. */
export interface ProjectFiles {
  /** The file's text, or undefined when there is none. Throws a ProblemError when it is over the size limit. */
  read(path: string): string | undefined;
  /** The names in a folder, sorted; none when there is no such folder. */
  list(folder: string): string[];
}

/** Where workflows are looked for. */
export interface Where {
  project: ProjectFiles;
  catalog: ProjectFiles;
}

export const WORKFLOWS_FOLDER = ".specify/workflows";

/** The files under one folder of another set. */
export function filesUnder(files: ProjectFiles, folder: string): ProjectFiles {
  return { read: (path) => files.read(`${folder}/${path}`), list: (inner) => files.list(`${folder}/${inner}`) };
}

/** A relative path in its plain form, or undefined when it leads out of its folder. */
export function pathInside(path: string): string | undefined {
  const plain = posix.normalize(path.replaceAll("\\", "/"));
  return /^(\/|\.\.(\/|$)|[A-Za-z]:)|\0/.test(plain) ? undefined : plain;
}
