import { approvingOption } from "../../engine/decide.js";
import type { GateRequest } from "../../engine/events.js";
import type { Outdated } from "../../engine/staleness/outdated.js";
import { typed } from "./choices.js";
import { codeList, inline } from "./inert.js";
import { command, type Site, titleOf } from "./view.js";

const MAX_NAMED_STEPS = 6;
const MAX_NAMED_FILES = 3;

/** The names of the steps that are to be done again. */
export function listOutdatedSteps({ derived }: Outdated): string[] {
  const titles = [...new Set(derived.map((visit) => `"${titleOf(visit)}"`))];
  const more = titles.length - MAX_NAMED_STEPS;
  return more > 0 ? [...titles.slice(0, MAX_NAMED_STEPS), `and ${more} more`] : titles;
}

/** What passing a gate sets off when work rests on the documents as they were, and how to spare that. */
export function outdatedWarning(site: Site, { options }: GateRequest, outdated: Outdated): string {
  const option = approvingOption(options) ?? (options[0] as string);
  return [
    `♻️ **Work was done before ${codeList(outdated.changed, MAX_NAMED_FILES)} changed.**`,
    `Approving has it revised: ${inline(listOutdatedSteps(outdated).join(", "))}.`,
    `If it still holds, as after a typo, reply ${command(site, `${typed(option)} --keep`)}.`,
  ].join(" ");
}
