import { ifMissing, isRefusal } from "../client/api.js";
import { livingComment } from "../render/report.js";
import { movedComment, statusComment } from "../render/status.js";
import { findComment, isPosted, postOnce, withMarker } from "../thread/comments.js";
import type { Desk } from "../thread/desk.js";

interface Wanted {
  key: string;
  on: number;
  body: string;
}

/** The status comments that are missing or out of date. The live one is where people are looking. */
export function staleStatusComments(desk: Desk): Wanted[] {
  const { current, store, commentTarget, working, services } = desk;
  if (!current) return [];
  const view = desk.view(current);
  const keyOn = (on: number): string => `status-${current.onGitHub.runId}-${on}`;
  const live = statusComment(view, working && { job: services.job, progress: working.progress });
  const wanted = [{ key: keyOn(commentTarget), on: commentTarget, body: live }];
  if (commentTarget !== store.number && findComment(desk, keyOn(store.number), store.number)) {
    wanted.push({ key: keyOn(store.number), on: store.number, body: movedComment(view, commentTarget) });
  }
  for (const [title, result] of current.run.state.living) {
    const key = `living-${current.onGitHub.runId}-${commentTarget}-${encodeURIComponent(title)}`;
    if (result.report?.kind === "living") wanted.push({ key, on: commentTarget, body: livingComment(result.report) });
  }
  return wanted.filter(({ key, on, body }) => !isPosted(desk, key, on, body));
}

export async function writeStatusComments(desk: Desk): Promise<void> {
  const { octokit, repo } = desk.services.api;
  for (const { key, on, body } of staleStatusComments(desk)) {
    const known = findComment(desk, key, on);
    try {
      if (!known) await postOnce(desk, key, on, body);
      else {
        const edited = await octokit.issues
          .updateComment({ ...repo, comment_id: known.id, body: withMarker(desk, key, body) })
          .catch(ifMissing);
        // Deleted since it was listed: an empty stand-in hides it, and the next pass posts a new one.
        desk.timeline(on).wrote(edited?.data ?? { id: known.id });
        if (!edited && on === desk.commentTarget) await postOnce(desk, key, on, body);
      }
    } catch (error) {
      if (!isRefusal(error)) throw error;
      desk.services.log(`GitHub refused the status comment: ${(error as Error).message}`);
    }
  }
}
