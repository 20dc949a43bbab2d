import { optionNamed } from "../../../engine/decide.js";
import type { Command } from "./parse-comment.js";

type Words = Pick<Command, "line" | "text">;

/** Splits the words of `/choose` into the option, which may have several words, and what follows it. */
export function splitOption({ line, text }: Words, options: readonly string[]): { option: string; after: Words } {
  const words = line
    .replace(/[.。]$/, "")
    .replace(/[`"“”]/g, "")
    .split(/\s+/);
  const longest = Math.max(0, ...options.map((option) => option.split(/\s+/).length));
  const endsOption = (_: string, last: number): boolean =>
    optionNamed(options, words.slice(0, last + 1).join(" ")) !== undefined;
  const length = words.slice(0, longest).findLastIndex(endsOption) + 1 || words.length;
  const rest = words.slice(length).join(" ");
  return {
    option: words.slice(0, length).join(" "),
    after: { line: rest, text: (rest + text.slice(line.length)).trim() },
  };
}
