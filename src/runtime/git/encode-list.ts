import { encodeNames } from "../folders/file-names.js";

/** The input of a git command that is given `-z --stdin`. */
export function encodeList(items: readonly string[]): Buffer {
  return encodeNames(items.map((item) => `${item}\0`).join(""));
}
