import { distance } from "fastest-levenshtein";
import { splitLeadingQuote } from "./quotes.js";
import { COMMANDS, type CommandName, isCommandName } from "./table.js";

/** A comment that is no command, but was probably meant as one. */
export interface NearMiss {
  /** `word` has a slash but is no command; `place` is a command that is not at the start; `bare` has no slash. */
  fault: "word" | "place" | "bare";
  word: string;
  meant: readonly CommandName[];
}

const OTHER_WORDS: [words: string[], meant: CommandName[]][] = [
  [
    ["stop", "halt"],
    ["pause", "cancel"],
  ],
  [["abort", "kill", "quit"], ["cancel"]],
  [["resume", "unpause"], ["continue"]],
  [["lgtm", "accept", "approved", "ok", "yes", "ship", "shipit", "go", "proceed"], ["approve"]],
  [["change", "changes", "request-changes", "rework", "feedback", "redo"], ["revise"]],
  [["deny", "decline"], ["reject"]],
  [["reply", "respond"], ["answer"]],
  [["question", "why"], ["ask"]],
  [["restart", "rerun"], ["retry"]],
  [["start"], ["run"]],
];

const APPROVAL = /^(?:lgtm|approved?|looks good(?: to me)?|ship it|go ahead)(?:,? thanks)?[ .!👍🚀]*$/iu;
const OWN_LINE =
  /^ {0,3}(?:[/／] ?|\\|`\/|@towpath(?:\[bot\])?[,:]? \/?)(towpath )?([a-z-]{2,20})(?![\w/-]|\.\w)(`?)(.*)$/i;
const MAX_LINES = 200;

/** The commands that a word after a slash may stand for. Other bots know some of these words. */
export function findMeantCommands(word: string): readonly CommandName[] {
  const listed = OTHER_WORDS.find(([words]) => words.includes(word))?.[1];
  if (listed) return listed;
  // Two letters from a shorter name lie other bots' commands, such as `/review` and `/retest`.
  const isClose = (name: string): boolean => name.length > 6 && word[0] === name[0] && distance(word, name) <= 2;
  return (Object.keys(COMMANDS) as CommandName[]).filter(isClose).slice(0, 1);
}

/** For a comment that is no command. With `requirePrefix`, a slash without the prefix is for another bot. */
export function findNearMiss(body: string, requirePrefix: boolean): NearMiss | undefined {
  const text = splitLeadingQuote(body.replace(/\r\n?/g, "\n")).rest.trim();
  if (isMereApproval(text)) return { fault: "bare", word: "approve", meant: ["approve"] };
  let isFenced = false;
  for (const [index, line] of text.split("\n", MAX_LINES).entries()) {
    if (/^ {0,3}(```|~~~)/.test(line)) isFenced = !isFenced;
    const [, prefix, typed, closing, after] = (!isFenced && OWN_LINE.exec(line)) || [];
    if (typed === undefined || (requirePrefix && !prefix && !line.includes("@"))) continue;
    // "`/approve` does not work for me" is about the command.
    if (closing && after?.trim()) continue;
    const word = typed.toLowerCase();
    if (isCommandName(word)) return { fault: "place", word, meant: [word] };
    const meant = index === 0 ? findMeantCommands(word) : [];
    if (meant.length > 0) return { fault: "word", word, meant };
  }
  return undefined;
}

/** Words such as "LGTM", which ask for nothing. */
export function isMereApproval(text: string): boolean {
  return APPROVAL.test(text.trim());
}
