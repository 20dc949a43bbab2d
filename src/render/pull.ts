import { clip, defused, inline, paragraphs } from "./inert.js";
import { command, type RunView } from "./view.js";

export function pullTitle(title: string): string {
  return clip(defused(title.replace(/\s+/g, " ")), 250) || "Change";
}

export function pullBody({ site, number, bundle }: RunView): string {
  return paragraphs(
    `Closes #${number}`,
    `Towpath is taking this issue through **${inline(bundle.root.name)}**. It comments here whenever it needs you, and ${command(site, "help")} lists what you can tell it. You may push to this branch at any time.`,
    'Your own CI may wait for a click on "Approve workflows to run", because GitHub asks for that after a bot\'s push.',
  );
}
