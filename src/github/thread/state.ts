import type { Stamped } from "../../engine/events.js";
import type { Problem } from "../../problem.js";
import type {
  Announcement,
  DeferredRevision,
  Effect,
  JobId,
  Placement,
  StartRequest,
  ThreadEvent,
  Vote,
} from "./events.js";

type Event<Type> = Extract<ThreadEvent, { type: Type }>;

/** What GitHub adds to one run. */
export interface RunOnGitHub extends Placement {
  /** The work branch as Towpath last pushed it. */
  pushed?: string;
  parked?: { head: string; base: string };
  /** `/retry` asks for the base to be merged in, since what was mended may be there. */
  wantsBase?: boolean;
  announcements: Announcement[];
  votes: Vote[];
  /** Votes whose reviews were dismissed by their own authors. */
  withdrawn: Vote[];
  kept: DeferredRevision[];
  override?: Omit<Event<"overridden">, "type">;
}

/** An issue or a pull request, with all that Towpath knows of it. It may see many runs, one at a time. */
export interface Thread {
  kind: "issue" | "pull";
  since: string;
  length: number;
  holder?: JobId;
  /** Jobs in a row that died with the lease, since the last push to the work branch or input from a person. */
  deaths: number;
  handled: Set<string>;
  outbox: Map<string, Event<"owed">>;
  delivered: Map<string, Event<"delivered">["comment"]>;
  pending?: { request: StartRequest; problem?: Problem };
  runs: number;
  onGitHub?: RunOnGitHub;
  pullClosed: boolean;
  refs: Record<string, string>;
}

export function newThread({ kind, since }: Event<"opened">): Thread {
  return {
    kind,
    since,
    length: 1,
    deaths: 0,
    handled: new Set(),
    outbox: new Map(),
    delivered: new Map(),
    runs: 0,
    pullClosed: false,
    refs: {},
  };
}

export function foldThread(thread: Thread, event: Stamped<ThreadEvent>): void {
  thread.length += 1;
  switch (event.type) {
    case "opened":
      throw new Error("a thread is opened only once");
    case "leased":
      thread.deaths = thread.holder ? thread.deaths + 1 : 0;
      thread.holder = event.job;
      return;
    case "released":
      thread.holder = undefined;
      return;
    case "handled":
      thread.handled.add(event.key);
      thread.deaths = 0;
      return;
    case "owed":
      thread.outbox.set(event.key, event);
      return;
    case "delivered":
      thread.outbox.delete(event.key);
      thread.delivered.set(event.key, event.comment);
      return;
    case "requested":
      thread.pending = event.request && { request: event.request, problem: event.problem };
      return;
    case "began":
      leaveCommentsBehind(thread);
      thread.runs += 1;
      thread.pending = undefined;
      thread.pullClosed = false;
      thread.onGitHub = { ...event.placement, announcements: [], votes: [], withdrawn: [], kept: [] };
      return;
    case "pull-closed":
      thread.pullClosed = event.closed;
      return;
    case "stored":
      thread.refs = event.refs;
      return;
    default:
      if (!thread.onGitHub) throw new Error(`event "${event.type}" comes before any run`);
      if (event.type === "pushed") thread.deaths = 0;
      foldRunOnGitHub(thread.onGitHub, event);
  }
}

/** What the last run still owes belongs on its own pull request, where a job that died may have posted it already. */
function leaveCommentsBehind({ outbox, onGitHub }: Thread): void {
  for (const [key, owed] of outbox) {
    const { effect } = owed;
    if (effect.kind === "comment")
      outbox.set(key, { ...owed, effect: { ...effect, on: effect.on ?? onGitHub?.pull?.number } });
  }
}

function foldRunOnGitHub(onGitHub: RunOnGitHub, event: ThreadEvent): void {
  switch (event.type) {
    case "retried":
      onGitHub.rules = event.rules;
      onGitHub.wantsBase = true;
      return;
    case "based":
      onGitHub.wantsBase = false;
      return;
    case "pull-opened":
      onGitHub.pull = event.pull;
      return;
    case "pushed":
      onGitHub.pushed = event.head;
      onGitHub.parked = undefined;
      return;
    case "parked":
      onGitHub.parked = { head: event.head, base: event.base };
      return;
    case "announced":
      onGitHub.announcements.push(event.announcement);
      return;
    case "voted":
      onGitHub.votes = [
        ...onGitHub.votes.filter((v) => v.by !== event.vote.by || v.asking !== event.vote.asking),
        event.vote,
      ];
      return;
    case "withdrawn":
      onGitHub.withdrawn.push(...onGitHub.votes.filter(({ review }) => review === event.review));
      onGitHub.votes = onGitHub.votes.filter(({ review }) => review !== event.review);
      return;
    case "kept":
      onGitHub.kept.push(event.kept);
      return;
    case "taken":
      onGitHub.kept = onGitHub.kept.filter(({ key }) => key !== event.key);
      return;
    case "overridden":
      onGitHub.override = { by: event.by, reason: event.reason, commit: event.commit };
      return;
    default:
      throw new Error(`unknown event "${event.type}"`);
  }
}

export function queuedEffects<Kind extends Effect["kind"]>(
  thread: Thread,
  kind: Kind,
): Extract<Effect, { kind: Kind }>[] {
  const effects = [...thread.outbox.values()].map(({ effect }) => effect);
  return effects.filter((effect): effect is Extract<Effect, { kind: Kind }> => effect.kind === kind);
}

export function votesFor(onGitHub: RunOnGitHub, { asking, commit }: Pick<Announcement, "asking" | "commit">): Vote[] {
  return onGitHub.votes.filter((vote) => vote.asking === asking && vote.commit === commit);
}
