import { dirname, join } from "node:path";
import type { Outcome, VisitContext } from "../engine/performer.js";
import { statWithoutLinks } from "../runtime/folders/file-names.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { Change, Edit, Workspace } from "../runtime/git/workspace.js";
import { isAgentType } from "../workflow/model.js";
import { runAndCheckChanges } from "./check-changes.js";
import type { FreshClone, FreshClones } from "./fresh-clones.js";
import type { StepHost } from "./host.js";
import { buildProgram, type FileRules, isCheck, type StepWork, withSetUpFailure } from "./in-workspace.js";

/** Runs a step that commits nothing in a clone of the workspace's head, which no earlier step has touched. */
export async function inFreshClone(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  { workspace, clones }: { workspace: WorkTree; clones: FreshClones },
  work: StepWork,
): Promise<Outcome> {
  // While a step is open in the workspace, people's pushes are not taken in under it.
  const edit = await workspace.begin();
  try {
    const request = { commit: workspace.head as string, skipsSetUp: step.skipsSetUp };
    return await clones.use(request, context.signal, async (clone) => {
      const { folder } = clone.tree;
      // An agent can write to the run folder, so a check gets none of the files that steps have put there.
      if (isCheck(step) && !isAgentType(step.type)) host.runFiles?.unpackPointers(folder);
      else host.runFiles?.unpack(folder);
      const program = { ...buildProgram(step, context, host, clone.tree), userFolders: clone.userFolders };
      const outcome = await runAndCheckChanges({
        step,
        context,
        host,
        workspace: asWorkspace(clone, step),
        program: { ...program, disposable: true },
        work: withSetUpFailure(step, clone.failure, work),
      });
      if (!step.readOnly && !edit.shared() && context.isolation.length === 0)
        host.runFiles?.carryOver(folder, workspace.folder);
      return outcome;
    });
  } finally {
    await edit.end("", []);
  }
}

/** The clone as a workspace from which nothing is committed. */
function asWorkspace({ tree }: FreshClone, step: FileRules): Workspace {
  const refuse = (): never => {
    throw new Error("Nothing is taken from a fresh clone.");
  };
  const begin = async (): Promise<Edit> => {
    const list = await watchChanges(tree, step);
    const bySetUp = new Set(await list());
    return {
      changes: async () => (await list()).filter((path) => !bySetUp.has(path)).map((path) => describe(tree, path)),
      end: async () => tree.head,
      shared: () => false,
      holding: async () => [],
      read: refuse,
    };
  };
  return { folder: tree.folder, mounts: tree.mounts, commits: false, begin, worktree: refuse, merge: refuse };
}

/**
 * Lists the changed files that the step's rules are about. A read-only step may add files, such as a tool's cache. But
 * once it has edited the commit's own, its verdict is no longer about the commit.
 */
async function watchChanges(tree: WorkTree, step: FileRules): Promise<() => Promise<string[]>> {
  const { git, folder, head, submodules } = tree;
  if (!step.readOnly && !step.paths && !step.produces?.length) return async () => [];
  const here = { cwd: folder, env: { GIT_INDEX_FILE: join(dirname(folder), "step-index"), GIT_WORK_TREE: folder } };
  await git.run(["read-tree", head as string], here);
  await git.attempt(["update-index", "-q", "--ignore-submodules", "--refresh"], here);
  const added = step.readOnly ? [] : ["--others", "--exclude-standard"];
  const flags = ["--modified", ...added];
  return async () => [...(await git.fields(["ls-files", "-z", ...flags], here)), ...(await submodules.list(flags))];
}

function describe({ folder }: WorkTree, path: string): Change {
  const stats = statWithoutLinks(folder, path);
  return { path, kind: stats ? "written" : "deleted", size: stats?.size ?? 0 };
}
