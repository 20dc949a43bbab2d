import type { Withheld } from "../../engine/events.js";
import { nameSideWork } from "../../runtime/git/workspace.js";
import { describeWithheld, listWithheld, WITHHELD_REASONS } from "../../steps/withheld.js";
import { hiddenRefName } from "../thread/hidden-refs.js";
import { code, fenced, folded, paragraphs } from "./inert.js";
import { heading, type RunView } from "./view.js";

const MAX_ENTRIES = 20;
const MAX_SHOWN_FILES = 2;

/** Undefined if nothing here needs a person, so that caches and build output notify nobody. */
export function withheldComment(view: RunView, withheld: readonly Withheld[]): string | undefined {
  const urgent = withheld.filter(({ reason }) => WITHHELD_REASONS[reason].forPeople);
  if (urgent.length === 0) return undefined;
  const entries = urgent.slice(0, MAX_ENTRIES).map((entry, index) => {
    const { reason, text } = entry;
    const isShown = index < MAX_SHOWN_FILES && reason === "protected" && text !== undefined;
    return paragraphs(
      `${describe(view, entry)} ${WITHHELD_REASONS[reason].forPeople}`,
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
export function withheldNote(view: RunView): string | undefined {
  const all = listWithheld(view.state);
  if (all.length === 0) return undefined;
  const lines = all.slice(0, MAX_ENTRIES).map((entry) => `- ${describe(view, entry)}`);
  return folded("Left out of the commits", paragraphs(lines.join("\n"), describeRest(all)));
}

/** Work that is set aside is moved when the run is saved, which is after its comments are written and before they are posted. */
export function withoutPurgedOffers(view: RunView, body: string): string {
  let text = body;
  for (const entry of listWithheld(view.state).filter((each) => isPurged(view, each)))
    text = text.replaceAll(describe(view, entry, false), () => describe(view, entry));
  return text;
}

/** A force-push gives the work another commit, so only its ref is named. */
function describe(view: RunView, entry: Withheld, isGone = isPurged(view, entry)): string {
  const line = describeWithheld(entry, code);
  if (entry.commit === undefined) return line;
  if (isGone) return `${line} Nothing of it is left after a force-push.`;
  const { site, number, onGitHub } = view;
  const ref = hiddenRefName({ kind: "worktree", number, runId: onGitHub.runId, worktree: nameSideWork(entry.commit) });
  return `${line} It is kept: take it with ${code(`git fetch origin ${site.refPrefix}/${ref} && git cherry-pick FETCH_HEAD`)}.`;
}

function isPurged({ onGitHub: { purged = [] } }: RunView, { commit, path }: Withheld): boolean {
  if (commit === undefined) return false;
  return purged.some(({ worktree, paths }) => worktree === nameSideWork(commit) && (paths?.includes(path) ?? true));
}

function describeRest({ length }: readonly Withheld[]): string | false {
  return length > MAX_ENTRIES && `And ${length - MAX_ENTRIES} more.`;
}
