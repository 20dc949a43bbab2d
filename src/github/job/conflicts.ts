import { advanceAside } from "../../engine/advance.js";
import { isBudgetProblem } from "../../engine/budget.js";
import type { Performer } from "../../engine/performer.js";
import type { Visit } from "../../engine/state.js";
import { matcher } from "../../globs.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import type { Problem } from "../../problem.js";
import { isSpareName } from "../../runtime/git/merge.js";
import { checkResolutions, type Resolution, type Settlement } from "../../runtime/git/resolutions.js";
import { loadBundle } from "../../workflow/load.js";
import type { Bundle } from "../../workflow/model.js";
import { decodeMapping, type Mapping, mapping, toPlain } from "../../workflow/value.js";
import { conflictProblem, type FailedAttempt, settledNote } from "../render/conflicts.js";
import type { Services } from "../services.js";
import type { PendingMerge } from "../thread/branch.js";
import { hiddenRefName } from "../thread/hidden-refs.js";
import type { ThreadStore } from "../thread/store.js";
import { type JobResources, PROTECTED_PATHS } from "./resources.js";

const FILE = "internal/resolve-conflicts.yml";

export interface ConflictContext {
  services: Pick<Services, "repository" | "catalog" | "refPrefix">;
  store: Pick<ThreadStore, "enqueue">;
  resources: JobResources;
  /** Performs the agent's step. */
  inner: Performer;
  signal: AbortSignal;
}

/** Gives a merge's conflicts to the agent, once. Returns what a person must do if that does not settle them all. */
export async function resolveConflicts(context: ConflictContext, merge: PendingMerge): Promise<Problem | undefined> {
  const { services, store, resources } = context;
  const { branch, onGitHub } = resources.current;
  const parked = hiddenRefName({ kind: "unpushed", number: resources.number, runId: onGitHub.runId });
  const from = merge.base ?? `${services.refPrefix}/${parked}`;
  if (merge.conflicts.flatMap(({ paths }) => paths).some(matcher(PROTECTED_PATHS)))
    return conflictProblem(merge, onGitHub.branch, from);

  const outcome = await branch.resolve(merge, await resources.checkout(), () => askAgent(context, merge));
  if (!("tree" in outcome)) {
    const { cause } = outcome;
    return cause && isBudgetProblem(cause) ? cause : conflictProblem(merge, onGitHub.branch, from, outcome);
  }
  store.enqueue(`settled-${branch.head}`, { kind: "note", body: settledNote(merge, outcome) });
  return undefined;
}

async function askAgent(
  { services, resources, inner, signal }: ConflictContext,
  merge: PendingMerge,
): Promise<Settlement | (FailedAttempt & { cause?: Problem })> {
  const { run } = resources.current;
  const before = run.state.latest;
  const halt = await advanceAside(run, loadResolver(services), inner, signal, buildInputs(merge));
  const visit = run.state.latest === before ? undefined : run.state.latest;
  if (halt) {
    const cause = "problem" in halt ? halt.problem : undefined;
    return { unsettled: [], cause, said: [cause?.message, visit?.work?.summary] };
  }
  const edited = (await resources.checkout()).head as string;
  const checked = await checkResolutions(services.repository, { ...merge, edited }, readResolutions(visit));
  return "tree" in checked ? checked : { ...checked, said: [visit?.work?.summary] };
}

function loadResolver({ catalog: { files } }: ConflictContext["services"]): Bundle {
  const source = { text: files.read(FILE) ?? "", file: FILE, dir: "catalog:internal", files };
  const loaded = loadBundle(source, { project: files, catalog: files }, STEP_TYPES);
  if ("problem" in loaded) throw new Error(loaded.problem.detail);
  return loaded.bundle;
}

function buildInputs({ conflicts, base, ours, theirs }: PendingMerge): Mapping {
  const lines = conflicts.map(({ path, kind, paths, notes }) =>
    JSON.stringify({ path, kind, git: notes.join(" "), temporary: paths.find(isSpareName) }),
  );
  return mapping({ conflicts: lines.join("\n"), source: base ?? "commits that a person pushed", ours, theirs });
}

/** The step has checked the result against its schema. */
function readResolutions(visit: Visit | undefined): Resolution[] {
  const result = decodeMapping(visit?.result?.output ?? {}).get("result");
  return result ? (toPlain(result) as unknown as { resolutions: Resolution[] }).resolutions : [];
}
