import type { Effect, QueuedEffect, Topic } from "./events.js";
import type { Thread } from "./state.js";

/**
 * Every new comment notifies people, so what needs nobody is queued as a note. A note is shown in the status comment,
 * and moves to the foot of the next comment on one of these topics.
 */
const CARRIERS: readonly Topic["kind"][] = ["announcement", "stop", "completion"];

export type QueuedNote = QueuedEffect & { effect: Extract<Effect, { kind: "note" }> };

export interface OutboxEntry extends QueuedEffect {
  /** The Actions runs that tried the effect and could not carry it out. */
  failedIn?: number[];
}

/** What an entry stores about notes, so that folding the journal need not read its effect, which may be in a file. */
export function describeNotes({ notes }: Thread, { kind }: Effect, topic?: Topic): Partial<QueuedEffect> {
  if (kind === "note") return { isNote: true };
  const isCarrier = kind === "comment" && topic !== undefined && CARRIERS.includes(topic.kind);
  return isCarrier && notes.size > 0 ? { carries: [...notes.keys()] } : {};
}

export function addToOutbox(thread: Thread, queued: QueuedEffect): void {
  const { key, topic, isNote } = queued;
  if (topic) thread.topics.set(key, topic);
  if (isNote) thread.notes.set(key, queued as QueuedNote);
  else thread.outbox.set(key, queued);
}

/** A comment that was never posted, as when the run moved on first, leaves its notes to the next one. */
export function removeFromOutbox(thread: Thread, key: string, wasPosted: boolean): void {
  if (wasPosted) closeNotes(thread, notesCarriedBy(thread, key));
  thread.outbox.delete(key);
}

export function closeNotes({ notes, delivered }: Thread, closed: readonly QueuedNote[]): void {
  for (const { key } of closed) {
    notes.delete(key);
    delivered.set(key, undefined);
  }
}

export function notesCarriedBy({ outbox, notes }: Thread, key: string): QueuedNote[] {
  return (outbox.get(key)?.carries ?? []).flatMap((note) => notes.get(note) ?? []);
}

/** The notes that no queued comment is about to post, oldest first. */
export function waitingNotes({ outbox, notes }: Thread): QueuedNote[] {
  const carried = new Set([...outbox.values()].flatMap(({ carries = [] }) => carries));
  return [...notes.values()].filter(({ key }) => !carried.has(key));
}
