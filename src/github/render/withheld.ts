import type { Withheld } from "../../engine/events.js";
import type { RunState } from "../../engine/state.js";
import { describeWithheld, listWithheld, WITHHELD_REASONS } from "../../steps/withheld.js";
import { code, fenced, folded, paragraphs } from "./inert.js";
import { heading } from "./view.js";

const MAX_ENTRIES = 20;
const MAX_SHOWN_FILES = 2;

/** Undefined if nothing here needs a person, so that caches and build output notify nobody. */
export function withheldComment(withheld: readonly Withheld[]): string | undefined {
  const urgent = withheld.filter(({ reason }) => WITHHELD_REASONS[reason].forPeople);
  if (urgent.length === 0) return undefined;
  const entries = urgent.slice(0, MAX_ENTRIES).map((entry, index) => {
    const { reason, text } = entry;
    const isShown = index < MAX_SHOWN_FILES && reason === "protected" && text !== undefined;
    return paragraphs(
      `${describeWithheld(entry, code)} ${WITHHELD_REASONS[reason].forPeople}`,
      isShown && folded("The file as the step wrote it", fenced(text)),
    );
  });
  return paragraphs(
    heading("⚠️", "Some changes were left out"),
    "The rest of the step's work is kept.",
    ...entries,
    describeRest(urgent),
  );
}

/** For the comments that a reviewer reads anyway. */
export function withheldNote(state: RunState): string | undefined {
  const all = listWithheld(state);
  if (all.length === 0) return undefined;
  const lines = all.slice(0, MAX_ENTRIES).map((entry) => `- ${describeWithheld(entry, code)}`);
  return folded("Left out of the commits", paragraphs(lines.join("\n"), describeRest(all)));
}

function describeRest({ length }: readonly Withheld[]): string | false {
  return length > MAX_ENTRIES && `And ${length - MAX_ENTRIES} more.`;
}
