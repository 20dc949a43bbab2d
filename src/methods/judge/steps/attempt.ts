import type { RunState } from "../../../engine/state.js";
import { nextByAction, ProblemError } from "../../../problem.js";
import type { FileChange, Git } from "../../../runtime/git/git.js";
import { revertCommits } from "../../../runtime/git/revert.js";
import { SET_ASIDE_REFS } from "../../../runtime/git/work-tree.js";
import { makeSlug } from "../../../slug.js";
import { reverseChanges, type Violation } from "../audit.js";
import { evidencePath, specTrailer } from "../git-names.js";
import type { JudgeContext } from "./context.js";
import { hasDesignChanged } from "./design-change.js";
import type { RoundStart } from "./outputs.js";

/** What steps other than the judge's have done since a mark. People's pushes and merges from the base are left out. */
export interface Attempt {
  /** Newest first. */
  commits: string[];
  changes: FileChange[];
  /** What the paths of its visits begin with, to tell one fan-out item's work from its neighbours'. */
  pathPrefix: string;
}

export function findAttemptSince(
  { git, head, context }: JudgeContext,
  mark: RoundStart,
  within?: string,
): Promise<Attempt> {
  return findAttemptOn(git, head, context.run.state, mark, within);
}

/** `within` is the path of a fan-out's item. */
export async function findAttemptOn(
  git: Git,
  head: string,
  state: RunState,
  mark: RoundStart,
  within = "",
): Promise<Attempt> {
  const made = state.commits.slice(mark.commits).map(({ commit }) => commit);
  const input = made.map((commit) => `${commit}\n`).join("");
  const isLost = made.length > 0 && (await git.run(["cat-file", "--batch-check"], { input })).includes("missing");
  if (made.length > 0 && (isLost || !(await git.isAncestor(mark.commit, head)))) {
    throw new ProblemError({
      code: "judge.history-rewritten",
      message: "The branch's history was rewritten during an attempt, so the judge cannot tell what the agent changed.",
      ...nextByAction("Look over the branch, then go back to the start of the judging with ", "judge", "."),
    });
  }
  const pathPrefix = within && `${within}:`;
  if (made.length === 0) return { commits: [], changes: [], pathPrefix };
  const trailer = `--grep=Towpath-Step: ${pathPrefix}`;
  const listed = await git.line(["rev-list", "--topo-order", "--fixed-strings", trailer, `${mark.commit}..${head}`]);
  const commits = listed.split("\n").filter((commit) => made.includes(commit));
  const touched = new Set<string>();
  for (const commit of commits) for (const { path } of await git.diff(`${commit}^`, commit)) touched.add(path);
  return { commits, pathPrefix, changes: (await git.diff(mark.commit, head)).filter(({ path }) => touched.has(path)) };
}

/** What agents changed after the judge's last record, in a run that stopped or went back before it was looked at. */
export async function findUnjudgedChanges(git: Git, head: string, folder: string): Promise<FileChange[]> {
  const list = (...args: string[]): Promise<string> => git.line(["rev-list", "--fixed-strings", ...args]);
  const judged = await list("-1", "--grep=Towpath-Judge: ", head, "--", evidencePath(folder));
  const commits = await list(
    "--topo-order",
    "--reverse",
    "--no-merges",
    `--grep=${specTrailer(folder)}`,
    judged ? `${judged}..${head}` : head,
  );
  const changes = new Map<string, FileChange>();
  for (const commit of commits.split("\n").filter(Boolean)) {
    for (const change of await git.diff(`${commit}^`, commit))
      changes.set(change.path, { ...change, before: (changes.get(change.path) ?? change).before });
  }
  if (changes.size === 0) return [];
  // A file that was changed again since is a person's, or has been put back.
  const files = await git.files(head);
  return [...changes.values()].filter(
    ({ path, before, after }) => files.get(path)?.blob === after?.blob && before?.blob !== after?.blob,
  );
}

/**
 * Go compiles a package's test files together, so one of a Builder's could define the function under test. The list
 * also has the criteria's own files, which `runOnly` keeps where it needs them.
 */
export async function listBuilderGoTests({ git, head, evidence, settings }: JudgeContext): Promise<string[]> {
  const added = ["log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "--fixed-strings"];
  const listed = await git.fields([...added, `--grep=${specTrailer(settings.folder)}`, head]);
  return listed.filter((path) => path.endsWith("_test.go") && !evidence.support.includes(path));
}

export async function undoViolations(judge: JudgeContext, violations: readonly Violation[]): Promise<void> {
  if (violations.length === 0) return;
  const tree = await judge.git.patch(judge.head, reverseChanges(violations.map(({ change }) => change)));
  await judge.commit(tree, "Undo changes that the judge does not allow");
}

/**
 * An attempt's commits with those in which the judge undid part of it, newest first. Left out, these would look like
 * a person's later change to the same lines. The judge's records stay.
 */
async function listCommitsToRevert(judge: JudgeContext, { commits, pathPrefix }: Attempt): Promise<string[]> {
  const { git, head, context, settings } = judge;
  const range = ["rev-list", "--topo-order", "--full-history", "--fixed-strings", `${commits.at(-1)}^..${head}`];
  const list = async (...filter: string[]): Promise<string[]> => (await git.line([...range, ...filter])).split("\n");
  const made = new Set(context.run.state.commits.map(({ commit }) => commit));
  const records = await list("--", evidencePath(settings.folder));
  const own = await list(`--grep=Towpath-Step: ${pathPrefix}`, `--grep=Towpath-Judge: ${pathPrefix}`);
  return own.filter((commit) => made.has(commit) && !records.includes(commit));
}

/** Keeps the work under a ref and takes it off the branch. Returns its commit, if there was any work. */
export async function setAside(judge: JudgeContext, attempt: Attempt, task: string): Promise<string | undefined> {
  const { git, head, settings, scope } = judge;
  if (attempt.commits.length === 0) return undefined;
  await git.run([
    "update-ref",
    `${SET_ASIDE_REFS}${await makeSlug(settings.feature)}-${await makeSlug(`${task} ${scope.runId}`)}`,
    head,
  ]);
  const { tree } = await revertCommits(git, head, await listCommitsToRevert(judge, attempt));
  await judge.commit(tree, `Set aside the attempt at ${describeWorkUnit(judge, task)}`, [`Set-Aside: ${head}`]);
  return head;
}

/** A unit of work in a sentence. */
export function describeWorkUnit(judge: JudgeContext, id: string): string {
  const { specStatus } = judge;
  if (specStatus.tasks.has(id)) return `task ${id}`;
  if (hasDesignChanged(judge)) return "the change to the design";
  if (specStatus.bug) return "the fix";
  return specStatus.tasks.size > 0 ? "the criteria that no open task cites" : "the spec";
}
