import { distance } from "fastest-levenshtein";
import { withoutEmailTail } from "./email-tail.js";
import { findMeantCommands } from "./near-miss.js";
import { splitLeadingQuote } from "./quotes.js";
import { COMMANDS, type CommandName, isCommandName } from "./table.js";

export interface Command {
  kind: "command";
  /** `own` is a word that only the run's workflow knows. */
  name: CommandName | "own";
  word: string;
  /** The rest of the command's own line. */
  line: string;
  /** That, and the lines below it. */
  text: string;
}

export type Parsed = Command | { kind: "unknown"; word: string; suggestion?: string };

/** Four spaces or a tab would make the line a code block, and a code block never commands. */
const FIRST_LINE = /^(?:[^\S\n]*\n)*(?! {4}| {0,3}\t)[^\S\n]*[/／]([^\n]*)\n?([\s\S]*)$/;
const WORD = /^([\p{L}-]+)(?:[.!。,:]+(?=\s|$)|。|(?=\s|$))\s*(.*)$/su;

/** A cheap test that says no to nearly every ordinary comment. */
export function mayCommand(body: string): boolean {
  return /^[\s\u200b]*[/／]/.test(splitLeadingQuote(body).rest);
}

/** Undefined when the comment is not meant for Towpath. */
export function parseComment(
  body: string,
  requirePrefix: boolean,
  ownWords: readonly string[] = [],
): Parsed | undefined {
  const clean = body.replace(/\r\n?/g, "\n").replace(/[\u200b\ufeff]/g, "");
  const [, firstLine, below = ""] = FIRST_LINE.exec(splitLeadingQuote(clean).rest) ?? [];
  const first = firstLine === undefined ? undefined : wordOf(firstLine.replace(/\p{Zs}/gu, " "));
  if (!first) return undefined;
  const prefixed = first.word === "towpath";
  if (requirePrefix && !prefixed) return undefined;
  const afterPrefix = first.rest.replace(/^\//, "") || "help";
  const { word, rest } = prefixed ? (wordOf(afterPrefix) ?? { word: afterPrefix.slice(0, 30), rest: "" }) : first;
  if (isCommandName(word) || ownWords.includes(word)) {
    // A workflow may have had an action or an option of this name before it was a command.
    const name = isCommandName(word) && !(word === "ask" && ownWords.includes(word)) ? word : "own";
    return { kind: "command", name, word, line: rest, text: `${rest}\n${withoutEmailTail(below)}`.trim() };
  }
  const suggestion = [...Object.keys(COMMANDS), ...ownWords].find((name) => isSlip(word, name));
  if (!suggestion && !prefixed) return undefined;
  return { kind: "unknown", word, suggestion: suggestion ?? findMeantCommands(word)[0] };
}

function wordOf(line: string): { word: string; rest: string } | undefined {
  const [, word, rest = ""] = WORD.exec(line.trimEnd()) ?? [];
  return word === undefined ? undefined : { word: word.normalize("NFKC").toLowerCase(), rest };
}

/** One wrong letter, or two swapped. Any wider net would catch other bots' commands, such as `/review` or `/close`. */
function isSlip(word: string, name: string): boolean {
  const sorted = (text: string): string => [...text].sort().join("");
  const apart = distance(word, name);
  return (apart === 1 && name.length > 3) || (apart === 2 && name.length > 2 && sorted(word) === sorted(name));
}
