import { digest } from "../checks/compare.js";

/** Some lines of a command's text, from `start` up to but without `end`. */
export interface Passage {
  start: number;
  end: number;
  text: string;
}

const HEADING = /^#{1,6} /;
const ITEM = /^( *)(?:-|\d+\.) /;

/** Each heading with the text up to the next, and each list item with what is indented under it. They may overlap. */
export function listPassages(lines: readonly string[]): Passage[] {
  return lines.flatMap((line, start) => {
    const depth = ITEM.exec(line)?.[1]?.length;
    if (depth === undefined && !HEADING.test(line)) return [];
    const isInside = (next: string): boolean =>
      depth === undefined ? !HEADING.test(next) : next.trim() === "" || next.search(/\S/) > depth;
    let end = start + 1;
    while (end < lines.length && isInside(lines[end] as string)) end++;
    return { start, end, text: lines.slice(start, end).join("\n") };
  });
}

/** The line that Spec Kit adds to each passage on hooks for agents that have skills. */
const HOOK_NOTE =
  /^ *- When constructing (?:slash commands|command invocations) from hook command names, replace dots \(`\.`\) with hyphens \(`-`\)\. For example, `\S+` → `\S+`\.\s*$/gm;

/** The same for Spec Kit's template and for what it installs for any agent, and another once a word is changed. */
export function identifyPassage({ text }: Passage): string {
  const neutral = text
    .replace(HOOK_NOTE, "")
    .replace(/__SPECKIT_COMMAND_|\/skill:speckit/g, "speckit")
    .replace(/\{ARGS\}|\{\{args\}\}/g, "$ARGUMENTS")
    .replaceAll(".specify/", "");
  return digest(neutral.toLowerCase().replace(/[^\p{L}\p{N}]/gu, ""));
}
