import { hasEnded, type RunState, statusOf } from "../engine/state.js";
import { secretLocations } from "../git/push-result.js";
import type { RefUpdate } from "../git/repository.js";
import { type Problem, ProblemError } from "../problem.js";
import type { Current, Desk } from "./desk.js";
import { runRef } from "./ledger.js";

/** Another job wrote to the journal first. Whatever this one has recorded since is void. */
export class Superseded extends Error {}

const MAX_ATTEMPTS = 6;
const WORKFLOW_REFUSED = /create or update workflow|`workflows` (permission|scope)/;

/** Moves the hidden branch and the work branch in one push. Work that the branch will not take is parked under a hidden ref. */
export async function save(desk: Desk, message: string): Promise<void> {
  const { ledger, services } = desk;
  let refused = false;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const { current } = desk;
    const plan = await planPush(desk, refused || attempt >= MAX_ATTEMPTS - 1);
    const result = await ledger.push(plan.updates, message).catch((error) => {
      plan.undo();
      throw error;
    });
    if (result.kind === "pushed") return plan.done();
    plan.undo();
    if (result.kind === "moved" && result.ref === runRef(services, ledger.number)) throw new Superseded();
    if (result.kind === "moved" && result.ref === current?.branch.ref) await current.branch.refresh();
    else if (result.kind === "moved") await adoptRef(desk, result.ref);
    else if (secretLocations(result.reason).length > 0) await dropSecrets(desk, result.reason);
    else if (current && WORKFLOW_REFUSED.test(result.reason)) await dropWorkflowChanges(desk, current, result.reason);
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
  const { ledger, services, thread, current } = desk;
  const extras = await desk.extras?.();
  // From here on nothing is awaited, so the journal and the commits are of the same moment.
  const before = thread.refs;
  const wanted: Record<string, string | undefined> = { ...before, ...extras };
  const { head, base, remote } = current?.branch ?? {};
  const parked = current?.berth.parked;
  const pushed = current?.berth.pushed;
  const unpushed = current?.branch.unpushed === true && head !== undefined && base !== undefined;
  const withBranch = unpushed && !parkAnyway && mayPush(desk, current);
  const parkedRef = `work/${ledger.number}/${current?.berth.runId}/unpushed`;
  if (withBranch) ledger.note({ type: "pushed", head });
  else if (unpushed && (parked?.head !== head || parked.base !== base)) ledger.note({ type: "parked", head, base });
  else if (!unpushed && parked && remote) ledger.note({ type: "pushed", head: remote });
  if (current && (head !== undefined || !parked)) wanted[parkedRef] = unpushed && !withBranch ? head : undefined;
  for (const name of Object.keys(wanted)) if (current && !isOfUse(name, current)) wanted[name] = undefined;

  const updates = Object.entries(wanted)
    .filter(([name, to]) => before[name] !== to)
    .map(([name, to]): RefUpdate => ({ ref: `${services.refPrefix}/${name}`, from: before[name], to }));
  const moved = updates.length > 0;
  if (moved) ledger.note({ type: "stored", refs: JSON.parse(JSON.stringify(wanted)) });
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
      if (moved) ledger.note({ type: "stored", refs: before });
      if (withBranch) ledger.note({ type: "pushed", head: pushed });
    },
  };
}

/** Work that never reached the branch outlives its run, until the next one begins. Sessions and worktrees do not. */
function isOfUse(name: string, { berth, run }: Current): boolean {
  const ours = name.startsWith("sessions/") || name.includes(`/${berth.runId}/`);
  return ours && (!hasEnded(run.state) || name.endsWith("/unpushed"));
}

function mayPush({ thread }: Desk, { branch, run: { state } }: Current): boolean {
  const refused = state.stop?.status === "paused" && state.stop.problem.code === "push.refused";
  const abandoned = thread.berth?.parked !== undefined && isAbandoned(state);
  return !branch.behind && !branch.deleted && !refused && !abandoned;
}

function pauseFor({ run }: Current, problem: Problem): void {
  if (!isAbandoned(run.state)) run.record({ type: "stopped", status: "paused", problem });
}

function isAbandoned(state: RunState): boolean {
  return ["cancelled", "aborted"].includes(statusOf(state));
}

/** Someone deleted or changed one of the run's other hidden refs. The next push starts from where it stands now. */
async function adoptRef({ ledger, services, thread }: Desk, ref: string): Promise<void> {
  const name = ref.slice(services.refPrefix.length + 1);
  const { [name]: _, ...others } = thread.refs;
  const now = await services.repository.fetch(ref);
  ledger.note({ type: "stored", refs: now === undefined ? others : { ...others, [name]: now } });
}

/** Push protection refuses any commit that holds the secret, on any ref. So the unpushed work becomes one commit without those files. */
async function dropSecrets(desk: Desk, reason: string): Promise<void> {
  const { ledger, services, current } = desk;
  const { repository } = services;
  const paths = new Set<string>();
  for (const { path, line } of secretLocations(reason)) {
    const lines = ledger.files.read(path)?.split("\n");
    if (lines) ledger.files.write(path, lines.with(line - 1, withoutTokens(lines[line - 1] ?? "")).join("\n"));
    else paths.add(path);
  }
  const { head, base } = current?.branch ?? {};
  if (!current || paths.size === 0 || head === undefined || base === undefined) return;
  const fork = await repository.mergeBase(head, await current.branch.targetTip());
  const parents = fork === undefined || (await repository.mergeBase(base, fork)) === fork ? [base] : [base, fork];
  const tree = await repository.restore(head, base, [...paths]);
  await current.branch.moveTo(
    await repository.commit(tree, parents, "Keep the work, without the files that hold a secret"),
  );
  const named = [...paths].map((path) => `\`${path}\``).join(", ");
  pauseFor(current, {
    code: "push.secret",
    message: `GitHub's push protection found a secret in ${named}. The changes there were dropped; the rest of the work is on the branch.`,
    next: "If the secret is real, revoke it. Then push those files yourself, or ask for them again at the next gate.",
  });
}

/**
 * No step may change a workflow file, but a merge can. The job's token cannot push that to any ref, so the unpushed
 * work becomes one commit that leaves those files as the branch has them.
 */
async function dropWorkflowChanges(
  { services: { repository } }: Desk,
  current: Current,
  reason: string,
): Promise<void> {
  const { branch, berth } = current;
  const { head, base } = branch;
  if (head === undefined || base === undefined) return;
  // GitHub may also refuse a new branch whose workflow files are older than the default branch's.
  const onto = branch.remote === undefined ? await branch.targetTip(true) : base;
  const moved = await repository.merge(head, onto);
  const [parent, work] = moved.conflicts.length === 0 ? [onto, moved.tree] : [base, head];
  const files = (await repository.changedPaths(parent, work)).filter((path) => path.startsWith(".github/workflows/"));
  const tree = await repository.restore(work, parent, files);
  await branch.moveTo(
    await repository.commit(tree, [parent], "Keep the work, without changes to workflow files"),
    parent,
  );
  if (branch.remote === undefined) return;
  pauseFor(current, {
    code: "push.workflow-files",
    message: `Merging \`${berth.base}\` changes files under \`.github/workflows\`, which GitHub lets only a person push. The rest of the work is on the branch.`,
    next: `Merge \`${berth.base}\` into \`${berth.branch}\` yourself, for example with "Update branch".`,
    detail: reason,
  });
}

/** Blanks long words that look like keys. Commit ids have neither a capital nor an underscore. */
function withoutTokens(text: string): string {
  return text.replace(/(?<!\\)[\w-]{20,}/g, (word) => (/[A-Z_]/.test(word) ? "***" : word));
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
