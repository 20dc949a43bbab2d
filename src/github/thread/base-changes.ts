import type { PullFacts } from "./branch-names.js";
import type { ThreadReader } from "./reader.js";
import type { ThreadStore } from "./store.js";
import type { TimelineItem } from "./timeline.js";

const FORCE_PUSHED = "base_ref_force_pushed";

/** None of these names a branch, and a renamed base may leave none. */
const EVENTS = ["base_ref_changed", "automatic_base_change_succeeded", FORCE_PUSHED];

/** The times that the pull request's diff may have changed without a push to it. */
export function listBaseChanges(store: ThreadStore, reader: ThreadReader): (TimelineItem & { key: string })[] {
  const pull = store.thread.onGitHub?.pull;
  const items = pull ? reader.timeline(pull.number).items : [];
  return items.flatMap((item) =>
    EVENTS.includes(item.event ?? "") ? { ...item, key: `${item.event}-${item.id}` } : [],
  );
}

export function listNewBaseChanges(store: ThreadStore, reader: ThreadReader): ReturnType<typeof listBaseChanges> {
  return listBaseChanges(store, reader).filter(({ key }) => !store.thread.handled.has(key));
}

/**
 * Records the pull request's base, if that has changed. A job asks at its first look, unless it has the pull request
 * at hand, and after that only when the timeline gives cause.
 */
export async function followBase(
  store: ThreadStore,
  reader: ThreadReader,
  firstLook?: { pull?: PullFacts },
): Promise<void> {
  const { current, thread } = store;
  if (!current?.onGitHub.pull) return;
  const { onGitHub, branch } = current;
  const changes = listNewBaseChanges(store, reader);
  const known = firstLook?.pull;
  const isUnchanged = known?.number === onGitHub.pull?.number && known?.base.ref === onGitHub.base;
  if (changes.length === 0 && (!firstLook || isUnchanged || thread.pullClosed)) return;
  const hasFollowed = await branch.target.follow();
  if (!hasFollowed && changes.some(({ event }) => event === FORCE_PUSHED)) await branch.target.changeTo(onGitHub.base);
  for (const { key } of changes) store.note({ type: "handled", key });
}
