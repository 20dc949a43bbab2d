import type { NearMiss } from "../commands/syntax/near-miss.js";
import { COMMANDS, type CommandName } from "../commands/syntax/table.js";
import { code, paragraphs } from "./inert.js";
import { command, mention, type Site } from "./view.js";

const MAX_REPEATED_CHARACTERS = 150;

/** `instead` lists the gate's choices, if what was meant would be refused. */
export function nearMissReply(site: Site, to: string, { fault, word, meant }: NearMiss, instead?: string): string {
  const cause = {
    word: `Towpath has no command ${code(`/${word}`)}, so it did nothing.`,
    place: "Towpath did nothing, since a command must begin its comment, as plain text with the slash right before it.",
    bare: "Towpath takes an approval only as a command, so the run is still waiting.",
  }[fault];
  if (instead) return paragraphs(`${mention(to)} ${cause} This gate cannot be approved now. You can reply:`, instead);
  const offer = (name: CommandName): string => {
    const { usage, about } = COMMANDS[name];
    return `- ${command(site, usage.startsWith("<") ? `${name} ${usage}` : name)}: ${about}`;
  };
  return paragraphs(`${mention(to)} ${cause} If you meant it for this run, comment:`, meant.map(offer).join("\n"));
}

/** `text` is the comment, if it would be understood as an answer. */
export function plainAnswerReply(site: Site, to: string, text: string | undefined): string {
  const lead = `${mention(to)} The run is still waiting for answers. If your comment is the answer, send`;
  if (text === undefined)
    return `${lead} it again with each answer after its question's number, like ${command(site, "answer 1: … 2: …")}.`;
  const canRepeat = text.length <= MAX_REPEATED_CHARACTERS && !/[\n`|<]/.test(text);
  return `${lead} ${canRepeat ? command(site, `answer ${text}`) : `it again with ${command(site, "answer")} in front`}.`;
}
