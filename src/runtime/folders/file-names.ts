import { isUtf8 } from "node:buffer";
import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";

/**
 * A file's name is bytes, and need not be UTF-8. In a name that is not, each byte over 127 stands as one private-use
 * character. That is exact, and unlike a lone surrogate it is safe in JSON, an address or a comment.
 */
const ESCAPED = /[\uef80-\uefff]/;
const ESCAPE_BASE = 0xef00;

/** Paths, or lists of them, as git or the file system gave them. */
export function decodeNames(bytes: Buffer): string {
  const text = bytes.toString();
  if (isPlain(bytes, text)) return text;
  return bytes.toString("latin1").replace(/[^/\0]+/g, (name) => {
    const own = Buffer.from(name, "latin1");
    if (isPlain(own, own.toString())) return own.toString();
    return name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE_BASE + byte.charCodeAt(0)));
  });
}

function isPlain(bytes: Buffer, text: string): boolean {
  return isUtf8(bytes) && !ESCAPED.test(text);
}

export function encodeNames(text: string): Buffer {
  const parts = text.split(new RegExp(`(${ESCAPED.source})`));
  return Buffer.concat(
    parts.map((part, index) => (index % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - ESCAPE_BASE))),
  );
}

/** One of git's paths, as the file system takes it. */
export function locate(folder: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), encodeNames(path)]);
}

/** Undefined for what is missing or out of reach. Links are not followed. */
export function statIfPresent(path: Buffer | string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Undefined also if a folder on the way is a link, which could lead out of `folder`. */
export function statWithoutLinks(folder: string, path: string): Stats | undefined {
  const isFolder = (parent: string): unknown => statIfPresent(locate(folder, parent.slice(0, -1)))?.isDirectory();
  return listParents(path).every(isFolder) ? statIfPresent(locate(folder, path)) : undefined;
}

/** Whether a write to the path would go through a link, on the way or at its end. The path need not exist. */
export function leadsThroughLink(folder: string, path: string): boolean {
  const parts = path.split("/");
  return parts.some((_, last) => statIfPresent(join(folder, ...parts.slice(0, last + 1)))?.isSymbolicLink());
}

/** The folders around a path, outermost first, each with a slash at its end. */
export function listParents(path: string): string[] {
  return [...path.matchAll(/\/(?!$)/g)].map(({ index }) => path.slice(0, index + 1));
}
