import type { Visit } from "../../engine/state.js";
import { inline } from "./inert.js";

/** What a visit has to say of itself. That it started fresh is left to `sessionNote`, which says so once for the run. */
export function notesOf({ result }: Visit): string[] {
  return (result?.notes ?? []).map((note) => inline(note));
}

export function sessionNote(visits: Iterable<Visit>): string | undefined {
  const count = [...visits].filter(({ result }) => result?.startedFresh).length;
  if (count === 0) return undefined;
  return `Started fresh from a summary ${count === 1 ? "once" : `${count} times`}. An agent's session is kept between jobs only if the repository has the secret \`TOWPATH_SESSION_KEY\`.`;
}
