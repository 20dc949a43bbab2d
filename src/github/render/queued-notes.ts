import type { QueuedNote } from "../thread/outbox.js";
import { folded, paragraphs } from "./inert.js";
import { plural, type Site, STATE_COMMIT } from "./view.js";

type Note = QueuedNote["effect"];

/** Under GitHub's limit of 65,536 characters, with room for the marker and for what is put around the notes. */
const MAX_COMMENT_CHARACTERS = 62_000;

/** The notes that fit below a text. Those in the open come before folded ones, and newer before older. */
export function fitNotes(text: string, notes: readonly Note[]): Note[] {
  let room = MAX_COMMENT_CHARACTERS - text.length;
  const byRank = notes.toReversed().sort((a, b) => Number(a.folded ?? false) - Number(b.folded ?? false));
  const fitting = new Set<Note>();
  for (const note of byRank) {
    const length = note.body.length + 3;
    if (length > room) continue;
    room -= length;
    fitting.add(note);
  }
  return notes.filter((note) => fitting.has(note));
}

/** `rest` says where the notes are that do not fit. */
export function appendNotes(text: string, notes: readonly Note[], rest: (count: number) => string): string {
  if (notes.length === 0) return text;
  const fitting = fitNotes(text, notes);
  const asSection = ({ body }: Note): string => body.replace(/^### /, "#### ");
  const progress = fitting.filter((note) => note.folded).map(asSection);
  return paragraphs(
    text,
    "---",
    ...fitting.filter((note) => !note.folded).map(asSection),
    progress.length > 0 && folded(`Recent progress: ${plural(progress.length, "update")}`, paragraphs(...progress)),
    fitting.length < notes.length && rest(notes.length - fitting.length),
  );
}

/** Where all of a comment's notes are stored on the hidden branch, if they do not fit in it. */
export function notesFile(runId: string, key: string): string {
  return `runs/${runId}/reports/${key}.md`;
}

export function linkToNotes({ url }: Site, file: string, count: number): string {
  return `**${plural(count, "update")} did not fit here.** [Read them all](${url}/blob/${STATE_COMMIT}/${file}).`;
}
