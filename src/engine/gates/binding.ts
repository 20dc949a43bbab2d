import { sameLogin } from "./approvers.js";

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
  const seconds = secondsBetween(seen.moment, sent);
  if (seen.replaces && seconds < JUST_REPLACED_SECONDS) return { kind: "moved", seen: seen.replaces, justNow: true };
  return { kind: "bound" };
}

export function isBefore(a: Moment, b: Moment): boolean {
  if (a.commentId !== undefined && b.commentId !== undefined) return a.commentId < b.commentId;
  return Date.parse(a.at) <= Date.parse(b.at);
}

/** Who made a gate or a set of questions stop waiting, and when, by GitHub's clock. */
export interface GateResponse {
  asking: number;
  by: string;
  at: string;
}

/** Someone who is still reading the last gate may decide it this long after another person has. */
const FOLLOWS_SECONDS = 10 * 60;
/** A decision this soon after a new gate's comment may have been written before its sender saw that comment. */
const JUST_ANNOUNCED_SECONDS = 60;

/**
 * The earlier announcement that a decision may have been meant for, because it crossed with the waiting one's.
 * `posted` are of one kind: all gates, or all questions. `voters` are those who had a part in a decision, by asking.
 */
export function findCrossed<Announced extends Posted>(
  posted: readonly Announced[],
  asking: number,
  sent: Moment & { by: string },
  history: { responses: readonly GateResponse[]; voters: readonly Pick<GateResponse, "asking" | "by">[] },
): Announced | undefined {
  const first = posted.findIndex((announcement) => announcement.asking === asking);
  const [earlier, waiting] = [posted[first - 1], posted[first]];
  if (!earlier || !waiting || secondsBetween(waiting.moment, sent) >= JUST_ANNOUNCED_SECONDS) return undefined;
  const response = history.responses.findLast((given) => given.asking === earlier.asking);
  if (response && secondsBetween(response, waiting.moment) > FOLLOWS_SECONDS) return undefined;
  // Whoever moved the run on last is expecting what comes next, also when a push or CI has ended a gate since.
  const expecting = [response, history.responses.at(-1), ...history.voters.filter((v) => v.asking === earlier.asking)];
  return expecting.some((person) => person && sameLogin(person.by, sent.by)) ? undefined : earlier;
}

/**
 * The announcement that a review may have been meant for, because only the base has changed since. A review names its
 * commit, which then says nothing about the diff that its author read.
 */
export function findFormerDiff<Announced extends Posted & { path: string; fork?: string }>(
  posted: readonly Announced[],
  sent: Moment,
): Announced | undefined {
  const [earlier, latest] = [posted.at(-2), posted.at(-1)];
  if (!earlier || !latest || secondsBetween(latest.moment, sent) >= JUST_ANNOUNCED_SECONDS) return undefined;
  const isSameCommit = earlier.path === latest.path && earlier.commit === latest.commit;
  return isSameCommit && earlier.fork !== latest.fork ? earlier : undefined;
}

function secondsBetween(from: Moment, to: Moment): number {
  return (Date.parse(to.at) - Date.parse(from.at)) / 1000;
}
