import { approvingOption, isRejection } from "../../engine/decide.js";
import type { GateRequest } from "../../engine/events.js";
import type { Lane } from "../../workflow/board.js";
import { isCommandName } from "../commands/syntax/table.js";
import { hintFor } from "./hints.js";
import { inline } from "./inert.js";
import { command, type Site } from "./view.js";

const AFTER_REJECTION = {
  abort: "to end the run",
  skip: "to say no, and go on all the same",
  retry: "to be asked again",
};

/** An option of one word is a command of its own, unless Towpath already has that command. */
export function typed(option: string): string {
  const word = option.toLowerCase();
  const isOwn = word === "approve" || (/^[a-z-]+$/.test(word) && word !== "towpath" && !isCommandName(word));
  return isOwn ? word : `choose ${option.replace(/[`\s]+/g, " ")}`;
}

/** What to type at a gate, as list items. While a check fails, nothing that would pass the gate is offered. */
export function choices(site: Site, gate: GateRequest, withheld: Lane["without"], failing: boolean): string[] {
  const c = (text: string): string => command(site, text);
  const approving = approvingOption(gate.options);
  const rejecting = gate.options.find(isRejection);
  const isRevise = (option: string): boolean => option.toLowerCase() === "revise";
  const revisable = gate.rework !== undefined && !withheld.includes("revise");
  const passing = gate.options
    .filter((option) => option !== rejecting && !isRevise(option))
    .filter((option) => option !== approving || !withheld.includes("approve"))
    .map((option) => {
      const { takes, does = option === approving ? "to go on" : "" } = hintFor(gate, option);
      return `${c(typed(option) + takes)} ${inline(does)}`.trim();
    });
  const lines = [
    ...(failing ? [`${c("retry")} to run the failed check again`] : passing),
    (gate.options.some(isRevise) || revisable) && `${c("revise <what to change>")} to send it back`,
    // Where `/reject` only means `/revise`, people learn the word that means that at every gate.
    rejecting && gate.onReject !== "revise" && `${c("reject")} ${AFTER_REJECTION[gate.onReject]}`,
  ];
  return lines.filter(Boolean).map((line) => `- ${line}`);
}
