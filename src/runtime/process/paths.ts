import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Whether `path` is `folder` or lies under it. Both are absolute and normal. */
export function within(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`);
}

/** Undefined for a path that is unset, relative, missing or out of reach. */
export function realPath(path: string | undefined): string | undefined {
  try {
    return path && isAbsolute(path) ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}

export function permitted(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Relative entries are passed over: they would name the work tree. */
export function findProgram(name: string, searchPath = ""): string | undefined {
  return searchPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find((path) => permitted(path, constants.X_OK) && statSync(path).isFile());
}
