import { execFile } from "node:child_process";
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";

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

/** Removes a folder that a program has written to. Go's module cache, for one, is read-only until it is told otherwise. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(async () => {
    await promisify(execFile)("/bin/chmod", ["-R", "u+rwX", folder]).catch(() => {});
    await remove();
  });
}
