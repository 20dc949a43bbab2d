import { withoutFenced } from "../render/fences.js";
import { appendNotes, linkToNotes, notesFile } from "../render/queued-notes.js";
import { fillCommentUrls, type Site, STATE_COMMIT } from "../render/view.js";
import { withoutPurgedOffers } from "../render/withheld.js";
import { viewOf } from "../thread/current-run.js";
import type { QueuedEffect } from "../thread/events.js";
import { notesCarriedBy } from "../thread/outbox.js";
import type { ThreadStore } from "../thread/store.js";

type QueuedText = QueuedEffect & { effect: { body: string } };

/** A queued comment as it is posted: with its notes, and without what a force-push has dropped since it was written. */
export async function composeComment(store: ThreadStore, site: Site, queued: QueuedText): Promise<string> {
  const { commit = "", current, thread } = store;
  const readBody = async ({ effect, quotes }: QueuedText): Promise<string> =>
    quotes !== undefined && (await current?.branch.hasDropped(quotes)) ? withoutFenced(effect.body) : effect.body;
  const notes = [];
  for (const note of notesCarriedBy(thread, queued.key)) notes.push({ ...note.effect, body: await readBody(note) });
  const file = notesFile(thread.onGitHub?.runId ?? "", queued.key);
  const text = appendNotes(await readBody(queued), notes, (count) => linkToNotes(site, file, count));
  const body = current?.onGitHub.purged ? withoutPurgedOffers(viewOf(store, site), text) : text;
  return fillCommentUrls(body.replaceAll(STATE_COMMIT, commit), (key) => {
    const posted = thread.delivered.get(key);
    return `${site.url}/issues/${posted ? `${posted.on}#issuecomment-${posted.id}` : store.commentTarget}`;
  });
}
