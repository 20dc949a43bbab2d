import type { Visit } from "../../engine/state.js";
import { inline } from "./inert.js";

/** What a visit has to say of itself. That it started fresh is left to `sessionNote`, which says so once for the run. */
export function notesOf({ result }: Visit): string[] {
  return (result?.notes ?? []).map((note) => inline(note));
}

export function sessionNote(visits: Iterable<Visit>): string | undefined {
  const count = [...visits].filter(({ result }) => result?.startedFresh).length;
  if (count === 0) return undefined;
  return `Started fresh: ${count === 1 ? "once" : `${count} times`}, an agent worked from a summary in place of its earlier session. To keep sessions between jobs, add the secret \`TOWPATH_SESSION_KEY\`.`;
}
