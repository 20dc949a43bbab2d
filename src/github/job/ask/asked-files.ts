import type { Services } from "../../services.js";
import { isFromFork } from "../../thread/branch-names.js";
import type { Ask } from "../../thread/events.js";
import { getPull } from "../../thread/locate.js";
import type { ThreadStore } from "../../thread/store.js";

/** The files that a question is about. */
export interface AskedFiles {
  commit: string;
  /** What git shows in their folder. */
  view: { branch: string; refs: Record<string, string> };
  /** The branch that they are to be merged into. Absent when they are the default branch's. */
  base?: string;
  isFromFork: boolean;
}

/** A pull request's head, else the branch of the run, else the default branch, whose tip is given. */
export async function findAskedFiles(
  { api, repository, defaultBranch }: Services,
  { thread, number }: ThreadStore,
  ask: Ask,
  tip: string,
): Promise<AskedFiles> {
  const pull = thread.kind === "pull" || ask.on !== number ? await getPull(api, ask.on) : undefined;
  const work = thread.pullClosed ? undefined : thread.onGitHub;
  const commit = pull?.head.sha ?? (work && (await repository.fetch(`refs/heads/${work.branch}`)));
  if (commit === undefined) return { commit: tip, view: { branch: defaultBranch, refs: {} }, isFromFork: false };
  // This ref outlives the branch, and is the only one that a fork's commits have here.
  if (!(await repository.has(commit))) await repository.fetch(`refs/pull/${ask.on}/head`);
  const base = pull?.base.ref ?? work?.base ?? defaultBranch;
  // A merged pull request is part of its base's tip, so its diff would be empty against that.
  const former = pull?.state === "closed" && (await repository.has(pull.base.sha)) ? pull.base.sha : undefined;
  const baseTip = former ?? (base === defaultBranch ? tip : await repository.fetch(`refs/heads/${base}`)) ?? tip;
  const isFork = pull !== undefined && isFromFork(pull);
  const branch = isFork ? `pull-${ask.on}` : (pull?.head.ref ?? work?.branch ?? defaultBranch);
  return { commit, view: { branch, refs: { [`refs/remotes/origin/${base}`]: baseTip } }, base, isFromFork: isFork };
}
