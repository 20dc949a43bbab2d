import { hasEnded } from "../../engine/state.js";
import { type Problem, ProblemError } from "../../problem.js";
import type { RefUpdate } from "../../runtime/git/repository.js";
import type { Current, Desk } from "../thread/desk.js";
import { isAbandoned } from "../thread/run-standing.js";
import { parkedRef, runRef } from "../thread/store.js";
import { dropRefused, pauseFor } from "./refused-work.js";

/** Another job wrote to the journal first. Whatever this one has recorded since is void. */
export class Superseded extends Error {}

const MAX_ATTEMPTS = 6;

/** Moves the hidden branch and the work branch in one push. Work that the branch will not take is parked under a hidden ref. */
export async function save(desk: Desk, message: string): Promise<void> {
  const { store, services } = desk;
  let refused = false;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const { current } = desk;
    const plan = await planPush(desk, refused || attempt >= MAX_ATTEMPTS - 1);
    const result = await store.push(plan.updates, message).catch((error) => {
      plan.undo();
      throw error;
    });
    if (result.kind === "pushed") return plan.done();
    plan.undo();
    if (result.kind === "moved" && result.ref === runRef(services, store.number)) throw new Superseded();
    if (result.kind === "moved" && result.ref === current?.branch.ref) await current.branch.refresh();
    else if (result.kind === "moved") await adoptRef(desk, result.ref);
    else if (await dropRefused(desk, result.reason)) continue;
    else if (current && plan.withBranch) {
      refused = true;
      pauseFor(current, branchRefused(result.reason));
    } else throw new ProblemError(stateRefused(services.refPrefix, result.reason));
  }
  throw new Error("the run could not be saved, because its refs keep changing");
}

interface Plan {
  updates: RefUpdate[];
  withBranch: boolean;
  done(): void;
  /** Records that the refs stand where they did. */
  undo(): void;
}

async function planPush(desk: Desk, parkAnyway: boolean): Promise<Plan> {
  const { store, services, thread, current } = desk;
  const extras = await desk.extras?.();
  // From here on nothing is awaited, so the journal and the commits are of the same moment.
  const before = thread.refs;
  const wanted: Record<string, string | undefined> = { ...before, ...extras };
  const { head, base, remote } = current?.branch ?? {};
  const parked = current?.onGitHub.parked;
  const pushed = current?.onGitHub.pushed;
  const unpushed = current?.branch.unpushed === true && head !== undefined && base !== undefined;
  const withBranch = unpushed && !parkAnyway && mayPush(desk, current);
  if (withBranch) store.note({ type: "pushed", head });
  else if (unpushed && (parked?.head !== head || parked.base !== base)) store.note({ type: "parked", head, base });
  else if (!unpushed && parked && remote) store.note({ type: "pushed", head: remote });
  if (current && (head !== undefined || !parked))
    wanted[parkedRef(store.number, current.onGitHub.runId)] = unpushed && !withBranch ? head : undefined;
  for (const name of Object.keys(wanted)) if (current && !isOfUse(name, current)) wanted[name] = undefined;

  const updates = Object.entries(wanted)
    .filter(([name, to]) => before[name] !== to)
    .map(([name, to]): RefUpdate => ({ ref: `${services.refPrefix}/${name}`, from: before[name], to }));
  const moved = updates.length > 0;
  if (moved) store.note({ type: "stored", refs: JSON.parse(JSON.stringify(wanted)) });
  if (withBranch) updates.push({ ref: current.branch.ref, from: remote, to: head });
  return {
    updates,
    withBranch,
    done() {
      if (!withBranch) return;
      current.branch.remote = current.branch.base = current.branch.pushedHere = head;
      desk.statuses.isNew(head);
    },
    undo() {
      if (moved) store.note({ type: "stored", refs: before });
      if (withBranch) store.note({ type: "pushed", head: pushed });
    },
  };
}

/** Work that never reached the branch outlives its run, until the next one begins. Sessions and worktrees do not. */
function isOfUse(name: string, { onGitHub, run }: Current): boolean {
  const ours = name.startsWith("sessions/") || name.includes(`/${onGitHub.runId}/`);
  return ours && (!hasEnded(run.state) || name.endsWith("/unpushed"));
}

function mayPush({ thread }: Desk, { branch, run: { state } }: Current): boolean {
  const refused = state.stop?.status === "paused" && state.stop.problem.code === "push.refused";
  const abandoned = thread.onGitHub?.parked !== undefined && isAbandoned(state);
  return !branch.behind && !branch.deleted && !refused && !abandoned;
}

/** Someone deleted or changed one of the run's other hidden refs. The next push starts from where it stands now. */
async function adoptRef({ store, services, thread }: Desk, ref: string): Promise<void> {
  const name = ref.slice(services.refPrefix.length + 1);
  const { [name]: _, ...others } = thread.refs;
  const now = await services.repository.fetch(ref);
  store.note({ type: "stored", refs: now === undefined ? others : { ...others, [name]: now } });
}

function branchRefused(reason: string): Problem {
  return {
    code: "push.refused",
    message: "GitHub refused the push to the work branch. The work is saved under a hidden ref, and nothing is lost.",
    next: "Let Towpath push to its branches: exempt `towpath/**` from the rule named below.",
    detail: reason,
  };
}

function stateRefused(prefix: string, reason: string): Problem {
  return {
    code: "state.refused",
    message: `GitHub refused to store the run under \`${prefix}\`.`,
    next: "Give the job `contents: write`, and exempt these refs from the rule named below.",
    detail: reason,
  };
}
