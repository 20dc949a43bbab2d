import { constants, lstatSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { statEntry } from "../folders/entries.js";
import { permitted } from "../process/paths.js";
import { listEntries } from "./installations.js";
import type { Layer } from "./layers.js";
import { findInSysroot, listSysrootLayers } from "./rust-sysroots.js";

/** A folder in which a tool looks for what is installed, and to which it adds what a project asks for. */
export interface ToolStore {
  /** Its usual place under HOME. */
  path: string;
  /** The variables that move it elsewhere. */
  variables: readonly string[];
  /** How many levels of folders the tool writes to. */
  depth: number;
  /** What the tool needs to accept the store in HOME. It takes the runner's store and that one. */
  listLayers?(source: string, own: string): Layer[];
}

/** A store that the runner has. */
export interface FoundStore extends ToolStore {
  source: string;
}

export const TOOL_STORES: readonly ToolStore[] = [
  // Components and targets are added inside a toolchain.
  { path: ".rustup", variables: ["RUSTUP_HOME"], depth: 9, listLayers: listSysrootLayers },
  { path: ".cache/ms-playwright", variables: ["PLAYWRIGHT_BROWSERS_PATH"], depth: 2 },
  { path: ".cache/puppeteer", variables: ["PUPPETEER_CACHE_DIR"], depth: 2 },
  { path: ".cache/Cypress", variables: ["CYPRESS_CACHE_FOLDER"], depth: 2 },
  { path: ".cache/selenium", variables: ["SE_CACHE_PATH"], depth: 3 },
  { path: ".cache/node/corepack", variables: ["COREPACK_HOME"], depth: 3 },
  { path: ".local/share/uv/python", variables: ["UV_PYTHON_INSTALL_DIR"], depth: 2 },
  { path: "Android/Sdk", variables: ["ANDROID_HOME", "ANDROID_SDK_ROOT"], depth: 2 },
  // `pip install --user` and `gem install --user-install`.
  { path: ".local/lib", variables: [], depth: 3 },
  { path: ".local/share/gem", variables: [], depth: 4 },
  // The JDKs of actions/setup-java.
  { path: ".m2/toolchains.xml", variables: [], depth: 0 },
];

/** No tool writes to its manuals, and Rust's are tens of thousands of files. */
const MANUAL = /\/share\/doc\/[^/]+\/html$/;
const MAX_COPIED_BYTES = 4 * 1024 * 1024;

/**
 * Gives a HOME its own version of each store that it lacks: new folders, with links to the runner's read-only files.
 * What a tool adds or replaces there stays in that HOME. No program may be running in it.
 */
export function addMissingStores(home: string, stores: readonly FoundStore[], covered: readonly string[]): void {
  for (const { path, source, depth } of stores)
    if (makeWay(home, path)) mirrorEntry(source, join(home, path), depth, covered);
}

/** Makes the folders above a free path. False if it is taken, or if a program has put a link or a file on the way. */
function makeWay(root: string, path: string): boolean {
  if (!statEntry(root)?.isDirectory() || !permitted(root, constants.W_OK | constants.X_OK)) return false;
  const [name = "", ...rest] = path.split("/");
  const entry = join(root, name);
  if (rest.length === 0) return !statEntry(entry);
  if (!statEntry(entry)) mkdirSync(entry);
  return makeWay(entry, rest.join("/"));
}

function mirrorEntry(from: string, to: string, depth: number, covered: readonly string[]): void {
  if (covered.includes(from) || !permitted(from, constants.R_OK)) return;
  if (depth > 0 && lstatSync(from).isDirectory() && !MANUAL.test(from)) {
    mkdirSync(to);
    for (const { name } of listEntries(from)) mirrorEntry(join(from, name), join(to, name), depth - 1, covered);
    return;
  }
  const record = readRecord(from);
  if (record) writeFileSync(to, record);
  else symlinkSync(findInSysroot(from) ?? from, to);
}

/** Tools rewrite their settings and lists in place, which a link would not allow. Those are small text files. */
function readRecord(path: string): Buffer | undefined {
  const stats = lstatSync(path);
  if (!stats.isFile() || stats.mode & constants.S_IXUSR || stats.size > MAX_COPIED_BYTES) return undefined;
  const bytes = readFileSync(path);
  return bytes.includes(0) ? undefined : bytes;
}
