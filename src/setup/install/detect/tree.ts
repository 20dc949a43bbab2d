import { existsSync, readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { readIfPresent } from "../../../runtime/journal/folder-files.js";
import { pathInside } from "../../../workflow/project-files.js";

/** A project's files, for guessing from. Unlike its rules, they have no size limit and need not be valid. */
export interface Tree {
  has(...paths: string[]): boolean;
  /** Empty for a file that is not there. */
  text(path: string): string;
  /** The files at the top whose names match. */
  named(pattern: RegExp): string[];
  /** The folders at the top. */
  listFolders(): string[];
  enter(folder: string): Tree;
}

export function treeAt(root: string): Tree {
  const isFile = (path: string): boolean => existsSync(join(root, path)) && statSync(join(root, path)).isFile();
  const list = () => (existsSync(root) && !isFile(".") ? readdirSync(root, { withFileTypes: true }) : []);
  return {
    has: (...paths) => paths.some((path) => existsSync(join(root, path))),
    text: (path) =>
      pathInside(path) && isFile(path) ? (readIfPresent(join(root, path)) ?? "").replace(/^\uFEFF/, "") : "",
    named: (pattern) =>
      list()
        .map(({ name }) => name)
        .filter((name) => pattern.test(name) && isFile(name))
        .sort(),
    listFolders: () =>
      list()
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => name)
        .sort(),
    enter: (folder) => treeAt(join(root, folder)),
  };
}

const NOT_THE_PRODUCT =
  /^([._{].*|node_modules|vendor|third.?party|target|build|dist|venv|docs?|documentation|website|examples?|samples?|demos?|templates?|fixtures?|test.?data|tests?|e2e|bench\w*|fuzz|scripts?|tools?|hack)$/i;

/** The top, and the folders up to two levels below it that may hold a part of the product. */
export function listProjectFolders(tree: Tree): string[] {
  const below = (folder: string): string[] =>
    tree
      .enter(folder)
      .listFolders()
      .filter((name) => !NOT_THE_PRODUCT.test(name))
      .map((name) => posix.join(folder, name));
  return [".", ...below("."), ...below(".").flatMap(below)];
}
