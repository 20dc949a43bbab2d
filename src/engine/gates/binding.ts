/** A place in GitHub's order. Comment ids rise across a repository; reviews have only their second. */
export interface Moment {
  at: string;
  commentId?: number;
}

/** One version of a gate, as it was put to people. */
export interface Posted {
  asking: number;
  commit?: string;
  /** The commit of the version that it replaced because the branch moved. */
  replaces?: string;
  moment: Moment;
}

/** Nobody reads a new version this quickly, so a decision that close behind it was meant for the old one. */
const JUST_REPLACED_SECONDS = 10;

export type Binding =
  | { kind: "bound" }
  /** It was sent before the waiting gate was put to anyone. */
  | { kind: "early" }
  /** It is about an older commit, or may be. */
  | { kind: "moved"; seen: string; justNow?: boolean };

export interface Waiting {
  asking: number;
  /** The branch as it is now. */
  head?: string;
}

/** Whether a decision is about the version of the gate that is waiting. `named` is the commit it names, if any. */
export function bind(posted: readonly Posted[], waiting: Waiting, sent: Moment, named?: string): Binding {
  const before = posted.filter(({ moment }) => isBefore(moment, sent));
  const seen = before.at(-1);
  if (seen?.asking !== waiting.asking) return { kind: "early" };
  // A review in the same second as the announcement may be a late one for an earlier gate at the same commit.
  const tied = sent.commentId === undefined && seen.moment.at === sent.at;
  if (tied && before.some((earlier) => earlier.asking !== seen.asking && earlier.commit === seen.commit)) {
    return { kind: "early" };
  }
  if (named !== undefined && !waiting.head?.startsWith(named)) return { kind: "moved", seen: named };
  // Naming the head commit shows that its sender has seen it, even when its announcement is still to come.
  if (named !== undefined) return { kind: "bound" };
  if (seen.commit !== waiting.head) return { kind: "moved", seen: seen.commit ?? "" };
  const seconds = (Date.parse(sent.at) - Date.parse(seen.moment.at)) / 1000;
  if (seen.replaces && seconds < JUST_REPLACED_SECONDS) return { kind: "moved", seen: seen.replaces, justNow: true };
  return { kind: "bound" };
}

function isBefore(a: Moment, b: Moment): boolean {
  if (a.commentId !== undefined && b.commentId !== undefined) return a.commentId < b.commentId;
  return Date.parse(a.at) <= Date.parse(b.at);
}
