import type { Api } from "../client/api.js";
import type { PullFacts } from "./branch-names.js";
import type { ThreadReader } from "./reader.js";
import type { ThreadStore } from "./store.js";
import { Timeline, type TimelineItem } from "./timeline.js";

const FORCE_PUSHED = "base_ref_force_pushed";

/** None of these names a branch, and a renamed base may leave none. */
const EVENTS = ["base_ref_changed", "automatic_base_change_succeeded", FORCE_PUSHED];

type BaseChange = TimelineItem & { key: string };

/** The times that the pull request's diff may have changed without a push to it. */
export function listBaseChanges(store: ThreadStore, reader: ThreadReader): BaseChange[] {
  const pull = store.thread.onGitHub?.pull;
  return pull ? selectBaseChanges(reader.timeline(pull.number)) : [];
}

/** For an earlier run's pull request: whether its base has changed since that run last looked. */
export async function hasUnseenBaseChange(api: Api, { number, thread }: ThreadStore): Promise<boolean> {
  const timeline = new Timeline(api, number);
  await timeline.refresh();
  return selectBaseChanges(timeline).some(({ key }) => !thread.handled.has(key));
}

function selectBaseChanges({ items }: Timeline): BaseChange[] {
  return items.flatMap((item) =>
    EVENTS.includes(item.event ?? "") ? { ...item, key: `${item.event}-${item.id}` } : [],
  );
}

export function listNewBaseChanges(store: ThreadStore, reader: ThreadReader): BaseChange[] {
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
