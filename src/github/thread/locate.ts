import { ifMissing } from "../client/api.js";
import type { Services } from "../services.js";
import { ThreadStore } from "./store.js";

export interface PullFacts {
  number: number;
  node_id: string;
  state: string;
  head: { ref: string; sha: string; repo: { full_name: string } | null };
  base: { ref: string; repo: { full_name: string } };
}

export function isFromFork({ head, base }: PullFacts): boolean {
  return head.repo?.full_name !== base.repo.full_name;
}

export function isTowpathBranch(pull: PullFacts): boolean {
  return pull.head.ref.startsWith("towpath/") && !isFromFork(pull);
}

export async function getPull({ api }: Services, number: number): Promise<PullFacts | undefined> {
  return (await api.octokit.pulls.get({ ...api.repo, pull_number: number }).catch(ifMissing))?.data;
}

/** The issue that a `towpath/` branch is named after. */
export function issueOfBranch(pull: PullFacts): number | undefined {
  return isTowpathBranch(pull) ? issueNamedIn(pull.head.ref) : undefined;
}

export function issueNamedIn(branch: string): number | undefined {
  return Number(/^towpath\/(\d{1,9})-/.exec(branch)?.[1]) || undefined;
}

/** The pull request that a merge group's branch or ref was made for. */
export function queuedPull(branch: string): number | undefined {
  return Number(/^(?:refs\/heads\/)?gh-readonly-queue\/.+\/pr-(\d+)-/.exec(branch)?.[1]) || undefined;
}

export async function threadOfBranch(services: Services, pull: PullFacts): Promise<ThreadStore | undefined> {
  const number = issueOfBranch(pull);
  return number === undefined ? undefined : ThreadStore.open(services, number);
}

export function ownsPull({ thread: { onGitHub } }: ThreadStore, pull: PullFacts): boolean {
  return onGitHub?.branch === pull.head.ref && (onGitHub.pull?.number ?? pull.number) === pull.number;
}

export interface Located {
  store: ThreadStore;
  /** Set for a pull request that is a thread of its own. */
  pull?: PullFacts;
}

/** The thread that an issue or pull request belongs to. A new one exists only in memory until it is saved. */
export async function locate(services: Services, number: number): Promise<Located> {
  const own = await ThreadStore.open(services, number);
  if (own && (own.thread.kind === "issue" || own.run)) return { store: own };
  const pull = await getPull(services, number);
  if (!pull) return { store: own ?? ThreadStore.create(services, number, "issue") };
  const issue = await threadOfBranch(services, pull);
  if (issue && !own && ownsPull(issue, pull)) return { store: issue };
  const store = own ?? ThreadStore.create(services, number, "pull");
  // An earlier run's pull request: what its issue's thread did there must not be done again.
  if (!own) for (const key of issue?.thread.handled ?? []) store.note({ type: "handled", key });
  return { store, pull };
}
