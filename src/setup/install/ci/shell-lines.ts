import { quote } from "shlex";
import { ACTIVATE } from "./fit-commands.js";
import type { CiCommand } from "./job-plan.js";
import { WORKSPACE } from "./jobs.js";

/** A command, after the lines that prepare its shell. */
export interface ShellLine {
  before: string[];
  text: string;
}

export function changeFolder(folder: string): string[] {
  return folder === "." ? [] : [`cd ${quote(folder.replace(/^-/, "./-"))}`];
}

export function toShellLine(command: CiCommand, assignments: string[]): ShellLine {
  const { text, preamble, folder, isSimple, inVenv } = command;
  const isInline = isSimple && ![text, ...preamble].join().includes("$");
  const before = [
    ...([text, ...preamble, ...assignments].join().includes(WORKSPACE) ? ['export GITHUB_WORKSPACE="$PWD"'] : []),
    ...(inVenv ? [ACTIVATE] : []),
    ...changeFolder(folder),
    ...(isInline || assignments.length === 0 ? [] : [`export ${assignments.join(" ")}`]),
    ...preamble,
  ];
  const whole = !isSimple && !text.startsWith("bash -") && text.includes("||") ? `{ ${text}; }` : text;
  return { before, text: isInline ? [...assignments, text].join(" ") : whole };
}

/** One line that fails when any command fails. The judge adds arguments at its end, so the last has no parentheses. */
export function joinLines(lines: readonly ShellLine[]): string {
  const groups: { before: string[]; texts: string[] }[] = [];
  for (const { before, text } of lines) {
    const last = groups.at(-1);
    if (last && last.before.join() === before.join()) last.texts.push(text);
    else groups.push({ before, texts: [text] });
  }
  return groups
    .map(({ before, texts }, index) => {
      const line = [...before, ...texts].join(" && ");
      return before.length > 0 && index < groups.length - 1 ? `(${line})` : line;
    })
    .join(" && ");
}
