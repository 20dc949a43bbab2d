import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, normalize } from "node:path";
import picomatch from "picomatch";
import { realPath } from "../process/paths.js";

const MAX_SESSION_BYTES = 32 * 1024 * 1024;
const MAX_ENTRIES = 2000;

/** Writes into a folder that no program has been in yet. Returns the absolute paths. */
export function writeFiles(folder: string, files: Record<string, string | Buffer>): string[] {
  return Object.entries(files).map(([name, content]) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  });
}

/** Reads an ordinary file that a program left, unless it is too big or a link leads to it. `folder` is a real path. */
export function readLeftFile(folder: string, name: string, maxBytes: number): Buffer | undefined {
  const path = join(folder, name);
  if (realPath(path) !== path) return undefined;
  let handle: number | undefined;
  try {
    // A named pipe would block an ordinary open.
    handle = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const entry = fstatSync(handle);
    return entry.isFile() && entry.size <= maxBytes ? readFileSync(handle) : undefined;
  } catch {
    return undefined;
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

/** The ordinary files that match, as base64. Nothing at all when they are too many or too big to carry. */
export function collectSession(folder: string, globs: readonly string[]): Record<string, string> {
  const matches = picomatch([...globs], { dot: true });
  const pending = globs.map((glob) => picomatch.scan(glob).base);
  const files: Record<string, string> = {};
  let room = MAX_SESSION_BYTES;
  for (const name of pending) {
    if (pending.length > MAX_ENTRIES) return {};
    const children = childrenOf(join(folder, name));
    if (children) pending.push(...children.slice(0, MAX_ENTRIES).map((child) => join(name, child)));
    else if (matches(name)) {
      const content = readLeftFile(folder, name, MAX_SESSION_BYTES);
      if (!content) continue;
      room -= content.length;
      if (room < 0) return {};
      files[name] = content.toString("base64");
    }
  }
  return files;
}

/** Only what the globs name is restored, so that a session cannot bring settings with it. */
export function restoreSession(folder: string, globs: readonly string[], files: Record<string, string>): string[] {
  const matches = picomatch([...globs], { dot: true });
  const kept = Object.entries(files).filter(([name]) => name === normalize(name) && matches(name));
  return writeFiles(folder, Object.fromEntries(kept.map(([name, text]) => [name, Buffer.from(text, "base64")])));
}

function childrenOf(path: string): string[] | undefined {
  try {
    return realPath(path) === path ? readdirSync(path) : undefined;
  } catch {
    return undefined;
  }
}
