import {
  type BigIntStats,
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  symlinkSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { decodeNames, encodeNames } from "./file-names.js";

/** A walk of a large folder must not keep the job from renewing its lease and answering commands. */
const ENTRIES_PER_TURN = 500;
let entriesSeen = 0;

export function childOf(folder: string, name: string): string {
  return [folder, name].filter(Boolean).join("/");
}

/** Undefined for a path that is missing, out of reach or too long, or that has a file in the place of a folder. */
export function statEntry(path: string): BigIntStats | undefined {
  try {
    return lstatSync(encodeNames(path), { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Differs after any write. A program can set a file's other times, but not its ctime. */
export function stampOf(stats: BigIntStats): string {
  return `${stats.ino} ${stats.ctimeNs}`;
}

/** A program may have taken its own rights to a folder away. They are given back. */
export function listFolder(folder: string, stats: BigIntStats): string[] {
  if ((stats.mode & 0o500n) !== 0o500n) chmodSync(encodeNames(folder), Number(stats.mode) | 0o500);
  return readdirSync(encodeNames(folder), "buffer").map(decodeNames);
}

/** An entry and all below it, by path from that entry, parents first. Links are not followed. */
export async function statTree(root: string): Promise<Map<string, BigIntStats>> {
  const found = new Map<string, BigIntStats>();
  const pending = [""];
  for (const path of pending) {
    const stats = statEntry(childOf(root, path));
    if (!stats) continue;
    found.set(path, stats);
    if (stats.isDirectory())
      for (const name of listFolder(childOf(root, path), stats)) pending.push(childOf(path, name));
    await takeTurns();
  }
  return found;
}

/**
 * Copies to a path that is free, with modes and times. The copy shares no inode with its source, links stay links,
 * and sockets and pipes are left out. No program may be running in the source.
 */
export async function copyEntry(from: string, to: string): Promise<void> {
  const stats = statEntry(from);
  if (!stats) return;
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(encodeNames(from), "buffer"), encodeNames(to));
  else if (stats.isFile()) {
    if ((stats.mode & 0o400n) === 0n) chmodSync(encodeNames(from), Number(stats.mode) | 0o400);
    copyFileSync(encodeNames(from), encodeNames(to), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  } else if (stats.isDirectory()) {
    mkdirSync(encodeNames(to));
    for (const name of listFolder(from, stats)) await copyEntry(childOf(from, name), childOf(to, name));
    chmodSync(encodeNames(to), Number(stats.mode));
  } else return;
  lutimesSync(encodeNames(to), toSeconds(stats.atimeNs), toSeconds(stats.mtimeNs));
  await takeTurns();
}

/** Copies a path from one root to the same place under another. What is there stays, and no link is written through. */
export async function copyMissing(fromRoot: string, toRoot: string, path: string): Promise<void> {
  const [name, ...rest] = path.split("/").filter(Boolean);
  if (name === undefined) {
    for (const child of listFolder(fromRoot, statEntry(fromRoot) as BigIntStats))
      await copyMissing(fromRoot, toRoot, child);
    return;
  }
  const [from, to] = [childOf(fromRoot, name), childOf(toRoot, name)];
  if (rest.length === 0 && !statEntry(to)) return copyEntry(from, to);
  if (!statEntry(from)?.isDirectory()) return;
  if (!statEntry(to)) mkdirSync(encodeNames(to));
  if (statEntry(to)?.isDirectory()) await copyMissing(from, to, rest.join("/"));
}

export async function removeEntry(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(encodeNames(path), { recursive: true, force: true });
  await remove().catch(async () => {
    // Go's module cache, for one, has folders that are read-only.
    for (const [inner, stats] of await statTree(path))
      if (stats.isDirectory()) chmodSync(encodeNames(childOf(path, inner)), 0o700);
    await remove();
  });
}

/** Removes a path under a root, unless a link lies on the way to it. */
export async function removeUnder(root: string, path: string): Promise<void> {
  const [name = "", ...rest] = path.split("/");
  const entry = childOf(root, name);
  if (rest.length === 0) await removeEntry(entry);
  else if (statEntry(entry)?.isDirectory()) await removeUnder(entry, rest.join("/"));
}

export function toSeconds(nanoseconds: bigint): number {
  return Number(nanoseconds) / 1e9;
}

export async function takeTurns(): Promise<void> {
  if (++entriesSeen % ENTRIES_PER_TURN === 0) await nextTurn();
}
