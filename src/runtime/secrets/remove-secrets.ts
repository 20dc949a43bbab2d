import { type BigIntStats, chmodSync, createReadStream, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { lutimes } from "node:fs/promises";
import { childOf, removeEntry, removeUnder, statTree, takeTurns, toSeconds } from "../folders/entries.js";
import { encodeNames } from "../folders/file-names.js";
import { findCredentials } from "./secret-forms.js";

/** Where tools keep a log-in under HOME, in formats of their own. No package is installed there. */
const LOG_IN_FOLDERS = [
  ".aws",
  ".azure",
  ".docker",
  ".kube",
  ".ssh",
  ".gnupg",
  ".jfrog",
  ".config/gcloud",
  ".config/gh",
];

/** Package managers' and git's settings. */
const SETTINGS_FILE = new RegExp(
  `/(${[
    String.raw`\.?(npmrc|yarnrc(\.yml)?|netrc|pypirc|gitconfig|git-credentials|condarc|bunfig\.toml|credentials(\.\w+)?)`,
    String.raw`pip\.conf|uv\.toml|auth\.(toml|json|ini)|settings\.xml|gradle\.properties|nuget\.config`,
    String.raw`(git|\.bundle)/config|pnpm/rc|go/env|\.cargo/config(\.toml)?`,
  ].join("|")})$`,
  "i",
);
/** Deeper files with such a name belong to a package. */
const MAX_SETTINGS_DEPTH = 5;
const MAX_SETTINGS_BYTES = 1024 * 1024;
/** A larger file is searched in pieces, and removed if it holds a secret. */
const MAX_REWRITTEN_BYTES = 64 * 1024 * 1024;

export interface Removal {
  home: string;
  /** Other files and folders that programs wrote. No program may be running in any of them. */
  written: readonly string[];
  forms: readonly string[];
  /** Is told of each token that the programs got in exchange for a secret, and returns its forms. */
  onCredential(credential: string): readonly string[];
}

interface Entry {
  root: string;
  path: string;
  stats: BigIntStats;
}

/** Takes secrets out of all that programs have left. Returns the paths that were changed or removed. */
export async function removeSecrets({ home, written, forms, onCredential }: Removal): Promise<string[]> {
  for (const folder of LOG_IN_FOLDERS) await removeUnder(home, folder);
  const entries: Entry[] = [];
  for (const root of [home, ...written])
    for (const [path, stats] of await statTree(root)) entries.push({ root, path, stats });

  const credentials = entries.filter(isSettingsFile).flatMap((entry) => findCredentials(readEntry(entry).toString()));
  const all = new Set([...forms, ...credentials.flatMap(onCredential)]);
  const needles = [...all].map((form) => Buffer.from(form)).sort((one, other) => other.length - one.length);

  const changed: string[] = [];
  const removed = new Set<string>();
  for (const entry of entries) {
    const file = childOf(entry.root, entry.path);
    if (removed.has(file.slice(0, file.lastIndexOf("/")))) removed.add(file);
    else if (await mustBeRemoved(entry, needles)) {
      await removeEntry(file);
      removed.add(file);
      changed.push(file);
    } else if (await rewrite(entry, needles)) changed.push(file);
  }
  return changed;
}

function isSettingsFile({ root, path, stats }: Entry): boolean {
  const isInPackage = path.split("/").length > MAX_SETTINGS_DEPTH || /(^|\/)node_modules\//.test(childOf(root, path));
  return stats.isFile() && stats.size <= MAX_SETTINGS_BYTES && SETTINGS_FILE.test(childOf(root, path)) && !isInPackage;
}

function holdsAny(bytes: Buffer, needles: readonly Buffer[]): boolean {
  return needles.some((needle) => bytes.includes(needle));
}

async function mustBeRemoved({ root, path, stats }: Entry, needles: readonly Buffer[]): Promise<boolean> {
  const file = Buffer.from(encodeNames(childOf(root, path)));
  const ownPart = childOf(root.slice(root.lastIndexOf("/") + 1), path);
  if (holdsAny(Buffer.from(encodeNames(ownPart)), needles)) return true;
  if (stats.isSymbolicLink()) return holdsAny(readlinkSync(file, "buffer"), needles);
  if (!stats.isFile() || stats.size <= MAX_REWRITTEN_BYTES) return false;
  chmodSync(file, Number(stats.mode) | 0o400);
  let tail = Buffer.alloc(0);
  for await (const chunk of createReadStream(file, { highWaterMark: 4 * 1024 * 1024 })) {
    const bytes = Buffer.concat([tail, chunk]);
    if (holdsAny(bytes, needles)) return true;
    tail = bytes.subarray(-(needles[0]?.length ?? 1));
  }
  return false;
}

/** Text is left as if the secret had been empty. Any other file keeps its length, which its format may depend on. */
async function rewrite(entry: Entry, needles: readonly Buffer[]): Promise<boolean> {
  const { root, path, stats } = entry;
  if (!stats.isFile() || stats.size > MAX_REWRITTEN_BYTES) return false;
  await takeTurns();
  const bytes = readEntry(entry);
  if (!holdsAny(bytes, needles)) return false;
  const filler = bytes.includes(0) ? "x" : "";
  const cleaned = needles.reduce(
    (text, needle) => text.replaceAll(needle.toString("latin1"), filler.repeat(needle.length)),
    bytes.toString("latin1"),
  );
  const file = encodeNames(childOf(root, path));
  chmodSync(file, 0o600);
  writeFileSync(file, cleaned, "latin1");
  chmodSync(file, Number(stats.mode));
  await lutimes(file, toSeconds(stats.atimeNs), toSeconds(stats.mtimeNs));
  return true;
}

function readEntry({ root, path, stats }: Entry): Buffer {
  const file = encodeNames(childOf(root, path));
  if ((stats.mode & 0o400n) === 0n) chmodSync(file, Number(stats.mode) | 0o400);
  return readFileSync(file);
}
