import { advanceAside } from "../../engine/advance.js";
import { isBudgetProblem } from "../../engine/budget.js";
import type { Performer } from "../../engine/performer.js";
import { matcher } from "../../globs.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import type { Problem } from "../../problem.js";
import { loadBundle } from "../../workflow/load.js";
import { mapping } from "../../workflow/value.js";
import type { Services } from "../services.js";
import type { Conflict } from "../thread/branch.js";
import { hiddenRefName } from "../thread/hidden-refs.js";
import { type JobResources, PROTECTED_PATHS } from "./resources.js";

const FILE = "internal/resolve-conflicts.yml";
const MARK = /^(<{7}|>{7})( |$)/m;

/** Gives a conflict to the agent, once. Returns what a person must do if that does not settle it. */
export async function resolveConflict(
  { repository, catalog, refPrefix }: Pick<Services, "repository" | "catalog" | "refPrefix">,
  resources: JobResources,
  performer: Performer,
  conflict: Conflict,
  signal: AbortSignal,
): Promise<Problem | undefined> {
  const { run, branch, onGitHub } = resources.current;
  const loaded = loadBundle(
    { text: catalog.files.read(FILE) ?? "", file: FILE, dir: "catalog:internal", files: catalog.files },
    { project: catalog.files, catalog: catalog.files },
    STEP_TYPES,
  );
  if ("problem" in loaded) throw new Error(loaded.problem.detail);

  let cause: Problem | undefined;
  const checkout = await resources.checkout();
  const attempt = async (): Promise<boolean> => {
    const inputs = mapping({ files: conflict.conflicts.join("\n"), source: conflict.source });
    const halt = await advanceAside(run, loaded.bundle, performer, signal, inputs);
    cause = halt && "problem" in halt ? halt.problem : undefined;
    const texts = await Promise.all(conflict.conflicts.map((path) => repository.read(checkout.head as string, path)));
    return !halt && !texts.some((text) => MARK.test(text ?? ""));
  };
  const forAgent = !conflict.conflicts.some(matcher(PROTECTED_PATHS));
  if (forAgent && (await branch.resolve(conflict, checkout, attempt))) return undefined;
  if (cause && isBudgetProblem(cause)) return cause;

  const ofTarget = conflict.withTarget;
  const parked = `${refPrefix}/${hiddenRefName({ kind: "unpushed", number: resources.number, runId: onGitHub.runId })}`;
  return {
    code: "merge.conflict",
    message: `The work conflicts with ${ofTarget ? `\`${onGitHub.base}\`` : conflict.source}${forAgent ? ", and the agent could not settle it" : ""}. Nothing is lost.`,
    next: `On \`${onGitHub.branch}\`, run \`git pull --no-rebase origin ${ofTarget ? onGitHub.base : parked}\`, settle the conflicts and push.`,
    detail: [...conflict.conflicts.slice(0, 50), cause?.message].filter(Boolean).join("\n"),
  };
}
