import type { Problem } from "../../problem.js";
import { secretLocations } from "../../runtime/git/push-result.js";
import type { Repository } from "../../runtime/git/repository.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isAbandoned } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";

export const WORKFLOW_REFUSED = /create or update workflow/;

export function oversizedFiles(reason: string): string[] {
  return [...reason.matchAll(/^error: File (.+) is [\d.]+ \w+; this exceeds/gm)].map(([, path = ""]) => path);
}

/** Takes out of the unpushed work what GitHub would refuse on any ref. False when the refusal is of another kind. */
export async function dropRefused(repository: Repository, store: ThreadStore, reason: string): Promise<boolean> {
  const { current } = store;
  const oversized = oversizedFiles(reason);
  if (secretLocations(reason).length > 0) await dropSecrets(repository, store, reason);
  else if (current?.branch.unpushed && oversized.length > 0)
    await dropFiles(repository, current, oversized, tooLarge(oversized, reason));
  else if (current && WORKFLOW_REFUSED.test(reason)) await dropWorkflowChanges(repository, current, reason);
  else return false;
  return true;
}

export function pauseFor({ run }: CurrentRun, problem: Problem): void {
  if (!isAbandoned(run.state)) run.record({ type: "stopped", status: "paused", problem });
}

async function dropSecrets(repository: Repository, store: ThreadStore, reason: string): Promise<void> {
  const { current } = store;
  const paths = new Set<string>();
  for (const { path, line } of secretLocations(reason)) {
    const lines = store.files.read(path)?.split("\n");
    if (lines) store.files.write(path, lines.with(line - 1, withoutTokens(lines[line - 1] ?? "")).join("\n"));
    else paths.add(path);
  }
  if (current && paths.size > 0) await dropFiles(repository, current, [...paths], foundSecret([...paths]));
}

/** Blanks long words that look like keys. Commit ids have neither a capital nor an underscore. */
function withoutTokens(text: string): string {
  return text.replace(/(?<!\\)[\w-]{20,}/g, (word) => (/[A-Z_]/.test(word) ? "***" : word));
}

/** GitHub looks at every commit of a push, so the unpushed work becomes one commit without those files. */
async function dropFiles(
  repository: Repository,
  current: CurrentRun,
  paths: readonly string[],
  problem: Problem,
): Promise<void> {
  const { branch } = current;
  const { head, base } = branch;
  if (head === undefined || base === undefined) return;
  const fork = await branch.target.forkOf(head);
  const parents = fork === undefined || (await repository.mergeBase(base, fork)) === fork ? [base] : [base, fork];
  const tree = await repository.restore(head, base, paths);
  await branch.moveTo(await repository.commit(tree, parents, "Keep the work, without the files that GitHub refuses"));
  pauseFor(current, problem);
}

/**
 * No step may change a workflow file, but a merge can. The job's token cannot push that to any ref, so the unpushed
 * work becomes one commit that leaves those files as the branch has them.
 */
async function dropWorkflowChanges(repository: Repository, current: CurrentRun, reason: string): Promise<void> {
  const { branch, onGitHub } = current;
  const { head, base } = branch;
  if (head === undefined || base === undefined) return;
  // GitHub may also refuse a new branch whose workflow files are older than the default branch's.
  branch.target.forgetTip();
  const onto = branch.remote === undefined ? await branch.target.tip() : base;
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
    message: `Merging \`${onGitHub.base}\` changes files under \`.github/workflows\`, which GitHub lets only a person push. The rest of the work is on the branch.`,
    next: `Merge \`${onGitHub.base}\` into \`${onGitHub.branch}\` yourself, for example with "Update branch".`,
    detail: reason,
  });
}

const DROPPED = "The changes there were dropped; the rest of the work is on the branch.";

function named(paths: readonly string[]): string {
  return paths.map((path) => `\`${path}\``).join(", ");
}

function foundSecret(paths: readonly string[]): Problem {
  return {
    code: "push.secret",
    message: `GitHub's push protection found a secret in ${named(paths)}. ${DROPPED}`,
    next: "If the secret is real, revoke it. Push those files yourself, or ask for them again at the next gate.",
  };
}

function tooLarge(paths: readonly string[], reason: string): Problem {
  return {
    code: "push.too-large",
    message: `This GitHub takes no file as large as ${named(paths)}. ${DROPPED}`,
    next: "If a file is needed, add it with Git LFS.",
    detail: reason,
  };
}
