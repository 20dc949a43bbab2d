import type { Stamped, Usage } from "../../engine/events.js";
import { addUsage } from "../../engine/fold.js";
import type { GateResponse } from "../../engine/gates/binding.js";
import { NO_USAGE } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import type {
  Announcement,
  Ask,
  DeferredRevision,
  Effect,
  JobId,
  Placement,
  StartRequest,
  ThreadEvent,
  Topic,
  Vote,
  Wait,
  Waiter,
} from "./events.js";
import {
  addToOutbox,
  closeNotes,
  type OutboxEntry,
  type QueuedNote,
  removeFromOutbox,
  waitingNotes,
} from "./outbox.js";

type Event<Type> = Extract<ThreadEvent, { type: Type }>;

/** A thread's first job also takes up what was asked this long before, in case its event was dropped. */
export const CATCH_UP_MS = 72 * 3600_000;

/** What GitHub adds to one run. */
export interface RunOnGitHub extends Placement {
  /** The work branch as Towpath last pushed it. */
  pushed?: string;
  parked?: { head: string; base: string };
  /** `/retry` asks for the base to be merged in, since the fix may be there. */
  wantsBase?: boolean;
  /** `/retry` was sent since the last announcement. */
  isRetried?: boolean;
  /** What force-pushes have taken from work that steps set aside. Without `paths`, all of it. */
  purged?: { worktree: string; paths?: string[] }[];
  /** Set once the base has changed, with the first base's tip at that time. Until then, only a push changes the diff. */
  retargeted?: { former?: string };
  /** By visit: the commit of its last result, and where that commit's diff began. */
  judged?: Map<string, { commit: string; fork: string }>;
  /** By visit: the last comparison of its verdict with the head, since the base last changed. */
  compared?: Map<string, Event<"compared">>;
  announcements: Announcement[];
  votes: Vote[];
  responses: GateResponse[];
  /** Votes whose reviews were dismissed by their own authors. */
  withdrawn: Vote[];
  deferredRevisions: DeferredRevision[];
  unheard?: Omit<Event<"unheard">, "type">;
  override?: Omit<Event<"overridden">, "type">;
}

/** `leases` counts those that were taken while the question had no answer and did not wait. */
export type OpenAsk = Ask & { leases: number };

/** An issue or a pull request, with all that Towpath knows of it. It may see many runs, one at a time. */
export interface Thread {
  kind: "issue" | "pull";
  since: string;
  length: number;
  holder?: JobId;
  /** Jobs in a row that died or left their work unfinished at one place, before the latest job. */
  deaths: number;
  /** Where the latest job began, until it has finished its work. */
  unfinished?: { place?: string };
  waits: Partial<Record<Waiter, Wait>>;
  handled: Set<string>;
  outbox: Map<string, OutboxEntry>;
  /** The notes that no comment has posted yet, oldest first. */
  notes: Map<string, QueuedNote>;
  delivered: Map<string, Event<"delivered">["comment"]>;
  /** The topics of the effects that are queued or delivered, by key, oldest first. */
  topics: Map<string, Topic>;
  pending?: { request: StartRequest; problem?: Problem };
  /** The questions that have no answer yet, oldest first. */
  asks: Map<string, OpenAsk>;
  endedAsks: Ask[];
  /** What answering them has used. No run's usage includes it. */
  askUsage: Usage;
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
    waits: {},
    handled: new Set(),
    outbox: new Map(),
    notes: new Map(),
    delivered: new Map(),
    topics: new Map(),
    asks: new Map(),
    endedAsks: [],
    askUsage: NO_USAGE,
    runs: 0,
    pullClosed: false,
    refs: {},
  };
}

/** What `deaths` comes to for a job that begins at this place. */
export function countDeaths({ unfinished, deaths }: Thread, place: string | undefined): number {
  if (!unfinished) return 0;
  return unfinished.place === place ? deaths + 1 : 1;
}

/** A question needs no place among the runs at work, but it needs GitHub. */
export function findWaitOfAsks({ waits: { run, asks } }: Thread): Wait | undefined {
  return asks ?? (run?.reason === "rate-limit" ? run : undefined);
}

export function foldThread(thread: Thread, event: Stamped<ThreadEvent>): void {
  thread.length += 1;
  switch (event.type) {
    case "opened":
      throw new Error("a thread is opened only once");
    case "leased":
      thread.deaths = countDeaths(thread, event.place);
      thread.unfinished = { place: event.place };
      thread.holder = event.job;
      if (!findWaitOfAsks(thread)) for (const ask of thread.asks.values()) ask.leases += 1;
      return;
    case "released":
      thread.holder = undefined;
      if (!event.unfinished) thread.unfinished = undefined;
      return;
    case "waits":
      thread.waits[event.who] = event.wait;
      if (findWaitOfAsks(thread)) for (const ask of thread.asks.values()) ask.leases = 0;
      return;
    case "handled":
      thread.handled.add(event.key);
      return;
    case "owed":
      addToOutbox(thread, event);
      return;
    case "undelivered": {
      const queued = thread.outbox.get(event.key);
      if (queued) thread.outbox.set(event.key, { ...queued, failedIn: [...(queued.failedIn ?? []), event.runId] });
      return;
    }
    case "delivered":
      removeFromOutbox(thread, event.key, event.comment !== undefined);
      thread.delivered.set(event.key, event.comment);
      return;
    case "requested":
      thread.pending = event.request && { request: event.request, problem: event.problem };
      return;
    case "began":
      leaveCommentsBehind(thread);
      // They stay in the last run's status comment.
      closeNotes(thread, waitingNotes(thread));
      thread.runs += 1;
      thread.pending = undefined;
      thread.pullClosed = false;
      thread.onGitHub = {
        ...event.placement,
        announcements: [],
        votes: [],
        responses: [],
        withdrawn: [],
        deferredRevisions: [],
      };
      return;
    case "left":
      closeNotes(thread, waitingNotes(thread));
      thread.onGitHub = undefined;
      thread.pullClosed = false;
      return;
    case "asked":
      thread.asks.set(event.ask.key, { ...event.ask, leases: 0 });
      return;
    case "ask-ended":
      endAsk(thread, event);
      return;
    case "pull-closed":
      thread.pullClosed = event.closed;
      return;
    case "stored":
      thread.refs = event.refs;
      return;
    default:
      if (!thread.onGitHub) throw new Error(`event "${event.type}" comes before any run`);
      foldRunOnGitHub(thread.onGitHub, event);
  }
}

function endAsk(thread: Thread, { key, usage, unfinished }: Event<"ask-ended">): void {
  const ask = thread.asks.get(key);
  if (!ask) throw new Error(`the question ${key} is not open`);
  thread.askUsage = addUsage(thread.askUsage, usage);
  if (unfinished) return;
  thread.asks.delete(key);
  thread.endedAsks.push(ask);
}

/** What the last run still has queued belongs on its own pull request, where a job that died may have posted it already. */
function leaveCommentsBehind({ outbox, onGitHub }: Thread): void {
  for (const [key, queued] of outbox) {
    const { effect } = queued;
    if (effect.kind === "comment")
      outbox.set(key, { ...queued, effect: { ...effect, on: effect.on ?? onGitHub?.pull?.number } });
  }
}

function foldRunOnGitHub(onGitHub: RunOnGitHub, event: ThreadEvent): void {
  switch (event.type) {
    case "retried":
      onGitHub.rules = event.rules;
      onGitHub.wantsBase = true;
      onGitHub.isRetried = true;
      return;
    case "purged":
      onGitHub.purged = [...(onGitHub.purged ?? []), { worktree: event.worktree, paths: event.paths }];
      return;
    case "based":
      onGitHub.wantsBase = false;
      return;
    case "retargeted":
      onGitHub.base = event.base;
      onGitHub.retargeted = { former: onGitHub.retargeted?.former ?? event.former };
      onGitHub.compared = undefined;
      return;
    case "judged":
      onGitHub.judged ??= new Map();
      onGitHub.judged.set(event.path, { commit: event.commit, fork: event.fork });
      onGitHub.compared?.delete(event.path);
      return;
    case "compared":
      onGitHub.compared ??= new Map();
      onGitHub.compared.set(event.path, event);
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
      onGitHub.isRetried = false;
      return;
    case "voted":
      onGitHub.votes = [
        ...onGitHub.votes.filter((v) => v.by !== event.vote.by || v.asking !== event.vote.asking),
        event.vote,
      ];
      return;
    case "responded":
      onGitHub.responses.push(event.response);
      return;
    case "withdrawn":
      onGitHub.withdrawn.push(...onGitHub.votes.filter(({ review }) => review === event.review));
      onGitHub.votes = onGitHub.votes.filter(({ review }) => review !== event.review);
      return;
    case "kept":
      onGitHub.deferredRevisions.push(event.kept);
      return;
    case "taken":
      onGitHub.deferredRevisions = onGitHub.deferredRevisions.filter(({ key }) => key !== event.key);
      return;
    case "overridden":
      onGitHub.override = { by: event.by, reason: event.reason, commit: event.commit, fork: event.fork };
      return;
    case "unheard":
      onGitHub.unheard = { items: event.items, count: event.count };
      return;
    case "override-lapsed":
      onGitHub.override = undefined;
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

/** The effects of one kind of topic, queued or delivered, oldest first. */
export function effectsAbout<Kind extends Topic["kind"]>(
  { topics }: Thread,
  kind: Kind,
): (Extract<Topic, { kind: Kind }> & { key: string })[] {
  return [...topics].flatMap(([key, topic]) =>
    topic.kind === kind ? { ...(topic as Extract<Topic, { kind: Kind }>), key } : [],
  );
}

export function votesFor(onGitHub: RunOnGitHub, { asking, commit }: Pick<Announcement, "asking" | "commit">): Vote[] {
  return onGitHub.votes.filter((vote) => vote.asking === asking && vote.commit === commit);
}
