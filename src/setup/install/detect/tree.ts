import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../../runtime/journal/folder-files.js";

/** A project's files, for guessing from. Unlike its rules, they have no size limit and need not be valid. */
export interface Tree {
  has(...paths: string[]): boolean;
  /** Empty for a file that is not there. */
  text(path: string): string;
  /** The files at the top whose names match. */
  named(pattern: RegExp): string[];
}

export function treeAt(root: string): Tree {
  const isFile = (path: string): boolean => statSync(join(root, path), { throwIfNoEntry: false })?.isFile() ?? false;
  return {
    has: (...paths) => paths.some((path) => existsSync(join(root, path))),
    text: (path) => (isFile(path) ? (readIfPresent(join(root, path)) ?? "").replace(/^\uFEFF/, "") : ""),
    named: (pattern) =>
      readdirSync(root)
        .filter((name) => pattern.test(name) && isFile(name))
        .sort(),
  };
}
