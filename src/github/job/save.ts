import { hasEnded } from "../../engine/state.js";
import type { PushResult, RefUpdate } from "../../runtime/git/repository.js";
import { SIDE_WORK_PREFIX } from "../../runtime/git/workspace.js";
import type { ThreadQueue } from "../queue/thread-queue.js";
import type { Services } from "../services.js";
import type { CurrentRun } from "../thread/current-run.js";
import { hasWorktreeRefs, hiddenRefName, journalRef, parseHiddenRef } from "../thread/hidden-refs.js";
import { isAbandoned } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";

/** Another job wrote to the journal first. Whatever this one has recorded since is void. */
export class Superseded extends Error {}

/** GitHub refused the push, or a push with work in it kept failing. Nothing was saved. */
export interface PushRefusal {
  kind: "push-refused";
  reason: string;
  /** Set when the push failed without being refused. */
  error?: unknown;
  /** The commits that were to go to the work branch, if any were. */
  work?: { head: string; base: string };
  attempt: number;
}

/** The hidden refs that steps have produced, by their names under the prefix. Undefined deletes one. */
export type StepRefs = Record<string, string | undefined>;

export interface SaveOptions {
  message: string;
  queue: ThreadQueue;
  stepRefs(): Promise<StepRefs>;
  /** The refusal that this save follows, whose attempts count towards the limit. */
  lastRefusal?: PushRefusal;
}

type Remote = Pick<Services, "repository" | "refPrefix">;

const MAX_ATTEMPTS = 6;

/** After these, the branch is left alone until a person has the run carry on. */
const PARKING_CODES: readonly string[] = ["push.refused", "push.failed", "branch.name-clash"];

/** Moves the hidden branch, the work branch and the queue in one push. It never changes the run. */
export async function save(
  remote: Remote,
  store: ThreadStore,
  { message, queue, stepRefs, lastRefusal }: SaveOptions,
): Promise<PushRefusal | undefined> {
  const sessions = hiddenRefName({ kind: "sessions", number: store.number });
  let keepsSessions = true;
  let hasFailed = false;
  let conflicts = 0;
  // A new branch would publish again whatever has been purged from the base since the work began.
  const first = store.current?.branch;
  if (first?.unpushed && first.remote === undefined && !first.deleted) await first.refresh();
  for (let attempt = (lastRefusal?.attempt ?? 0) + 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const refs = await moveWorktrees(store, await stepRefs());
    if (!keepsSessions) delete refs[sessions];
    const queued = await queue.preparePush();
    const branch = store.current?.branch;
    const movedWork = await branch?.findWithoutDropped();
    // The last attempts leave out a work branch that keeps moving.
    const plan = planPush(remote.refPrefix, store, refs, movedWork, attempt >= MAX_ATTEMPTS - 1);
    let result: PushResult;
    try {
      result = await store.push(remote.repository, [...plan.updates, ...(queued ? [queued.update] : [])], message);
    } catch (error) {
      plan.undo();
      if (!plan.work) throw error;
      if (hasFailed) return { kind: "push-refused", reason: (error as Error).message, error, work: plan.work, attempt };
      hasFailed = true;
      continue;
    }
    if (result.kind === "pushed") {
      if (plan.work) branch?.markPushed(plan.work.head);
      await queued?.finish();
      return undefined;
    }
    plan.undo();
    // An agent can do without its session, so that must not cost the work.
    if (result.kind === "refused" && keepsSessions && result.ref === `${remote.refPrefix}/${sessions}`) {
      keepsSessions = false;
      continue;
    }
    if (result.kind === "refused") return { kind: "push-refused", reason: result.reason, work: plan.work, attempt };
    if (result.ref === journalRef(remote.refPrefix, store.number)) throw new Superseded();
    if (result.ref === queue.stored.ref) {
      // However busy the repository is, that must not cost this thread its work.
      attempt -= 1;
      await queue.stored.readAfterConflict(++conflicts);
    } else if (result.ref === branch?.ref) await branch.refresh();
    else await adoptRef(remote, store, result.ref);
  }
  throw new Error(`The run could not be saved: ${lastRefusal?.reason ?? "its refs keep changing."}`);
}

/** No hidden ref may keep commits that a force-push has dropped. */
async function moveWorktrees({ thread, current }: ThreadStore, stepRefs: StepRefs): Promise<StepRefs> {
  const refs = { ...stepRefs };
  for (const [name, commit] of Object.entries({ ...thread.refs, ...stepRefs })) {
    const ref = parseHiddenRef(name);
    if (current && commit && ref?.kind === "worktree")
      refs[name] = await current.branch.rewrites.moveWorktree(ref.worktree, commit);
  }
  return refs;
}

interface PushPlan extends Pick<PushRefusal, "work"> {
  updates: RefUpdate[];
  /** Records that the refs stand where they did. */
  undo(): void;
}

/** Nothing is awaited between this and the push, so the journal and the commits are of the same moment. */
function planPush(
  refPrefix: string,
  store: ThreadStore,
  stepRefs: StepRefs,
  movedWork: PushRefusal["work"],
  parkAnyway: boolean,
): PushPlan {
  const { thread, current, number } = store;
  const before = thread.refs;
  const wanted: StepRefs = { ...before, ...stepRefs };
  const { head, base } = movedWork ?? current?.branch ?? {};
  const remote = current?.branch.remote;
  const parked = current?.onGitHub.parked;
  const pushed = current?.onGitHub.pushed;
  const unpushed = current !== undefined && head !== undefined && base !== undefined && head !== base;
  // A later job tells by this tip whether the worktrees build on dropped commits.
  const isTipNeeded = parked !== undefined || (hasWorktreeRefs(wanted) && pushed !== remote);
  const withBranch = unpushed && !parkAnyway && !movedWork && mayPush(current);
  if (withBranch) store.note({ type: "pushed", head });
  else if (unpushed && (parked?.head !== head || parked.base !== base)) store.note({ type: "parked", head, base });
  else if (!unpushed && isTipNeeded && remote) store.note({ type: "pushed", head: remote });
  if (current && (head !== undefined || !parked)) {
    const name = hiddenRefName({ kind: "unpushed", number, runId: current.onGitHub.runId });
    wanted[name] = unpushed && !withBranch ? head : undefined;
  }
  for (const name of Object.keys(wanted)) if (current && !isStillNeeded(name, current)) wanted[name] = undefined;

  const updates = Object.entries(wanted)
    .filter(([name, to]) => before[name] !== to)
    .map(([name, to]): RefUpdate => ({ ref: `${refPrefix}/${name}`, from: before[name], to }));
  const moved = updates.length > 0;
  if (moved) store.note({ type: "stored", refs: JSON.parse(JSON.stringify(wanted)) });
  if (withBranch) updates.push({ ref: current.branch.ref, from: remote, to: head });
  return {
    updates,
    work: withBranch ? { head, base } : undefined,
    undo() {
      if (moved) store.note({ type: "stored", refs: before });
      if (withBranch) store.note({ type: "pushed", head: pushed });
    },
  };
}

/** Work that never reached the branch outlives its run, until the next one begins. Sessions and worktrees do not. */
function isStillNeeded(name: string, { onGitHub, run }: CurrentRun): boolean {
  const ref = parseHiddenRef(name);
  if (!ref || ("runId" in ref && ref.runId !== onGitHub.runId)) return false;
  const isSideWork = ref.kind === "worktree" && ref.worktree.startsWith(SIDE_WORK_PREFIX);
  return ref.kind === "unpushed" || isSideWork || !hasEnded(run.state);
}

function mayPush({ branch, onGitHub, run: { state } }: CurrentRun): boolean {
  const refused = state.stop?.status === "paused" && PARKING_CODES.includes(state.stop.problem.code);
  const abandoned = onGitHub.parked !== undefined && isAbandoned(state);
  return !branch.behind && !branch.deleted && !refused && !abandoned;
}

/** Someone deleted or changed one of the run's other hidden refs. The next push starts from where it stands now. */
async function adoptRef({ repository, refPrefix }: Remote, store: ThreadStore, ref: string): Promise<void> {
  const name = ref.slice(refPrefix.length + 1);
  const { [name]: _, ...others } = store.thread.refs;
  const now = await repository.fetch(ref);
  store.note({ type: "stored", refs: now === undefined ? others : { ...others, [name]: now } });
}
