import { ifMissing, isRefusal } from "../client/api.js";
import { movedComment, statusComment, type Working } from "../render/status.js";
import type { ThreadServices } from "../services.js";
import { findComment, isPosted, postOnce, type WantedComment, withMarker } from "../thread/comments.js";
import { viewOf } from "../thread/current-run.js";
import { statusKey } from "../thread/markers.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";

/** The status comments that are missing or out of date. The live one is where people are looking. */
export function staleStatusComments(
  services: Pick<ThreadServices, "secrets">,
  store: ThreadStore,
  reader: ThreadReader,
  working: Working | undefined,
): WantedComment[] {
  const { current, commentTarget } = store;
  if (!current || reader.isDeserted) return [];
  const view = viewOf(store, reader.site);
  const keyOn = (on: number): string => statusKey(current.onGitHub.runId, on);
  const live = statusComment(view, working);
  const wanted = [{ key: keyOn(commentTarget), on: commentTarget, body: live }];
  if (commentTarget !== store.number && findComment(reader, keyOn(store.number), store.number)) {
    wanted.push({ key: keyOn(store.number), on: store.number, body: movedComment(view, commentTarget) });
  }
  return wanted.filter((comment) => !isPosted(services, reader, comment));
}

export async function writeStatusComments(
  services: Pick<ThreadServices, "api" | "secrets" | "log">,
  store: ThreadStore,
  reader: ThreadReader,
  working: Working | undefined,
): Promise<void> {
  const { octokit, repo } = services.api;
  for (const comment of staleStatusComments(services, store, reader, working)) {
    const { key, on } = comment;
    const known = findComment(reader, key, on);
    try {
      if (!known) await postOnce(services, reader, comment);
      else {
        const edited = await octokit.issues
          .updateComment({ ...repo, comment_id: known.id, body: withMarker(services, comment) })
          .catch(ifMissing);
        // Deleted since it was listed: an empty stand-in hides it, and the next pass posts a new one.
        reader.timeline(on).wrote(edited?.data ?? { id: known.id });
        if (!edited && on === store.commentTarget) await postOnce(services, reader, comment);
      }
    } catch (error) {
      if (!isRefusal(error)) throw error;
      services.log(`GitHub refused the status comment: ${(error as Error).message}`);
    }
  }
}
