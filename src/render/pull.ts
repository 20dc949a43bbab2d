import { block, clip, defused, inline, paragraphs } from "./inert.js";
import { command, type RunView } from "./view.js";

const FROM = "<!-- towpath:description -->";
const TO = "<!-- /towpath:description -->";

export function pullTitle(title: string): string {
  return clip(defused(title.replace(/\s+/g, " ")), 250) || "Change";
}

export function pullBody({ site, number, bundle }: RunView): string {
  return paragraphs(
    `Closes #${number}`,
    `${FROM}\n${TO}`,
    `Towpath is taking this issue through **${inline(bundle.root.name)}**. It comments here whenever it needs you, and ${command(site, "help")} lists what you can tell it. You may push to this branch at any time.`,
    'Your own CI may wait for a click on "Approve workflows to run", because GitHub asks for that after a bot\'s push.',
  );
}

/** The body with the agent's description between its two markers, or at the end if a person removed those. */
export function describedBody(body: string, description: string): string {
  const [start, end] = [body.indexOf(FROM), body.indexOf(TO)];
  const ours = `${FROM}\n${block(description)}\n\n${TO}`;
  return start >= 0 && end > start ? body.slice(0, start) + ours + body.slice(end + TO.length) : paragraphs(body, ours);
}
