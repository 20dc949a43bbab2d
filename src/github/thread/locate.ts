import { type Api, ifMissing } from "../client/api.js";
import type { ThreadServices } from "../services.js";
import { issueOfBranch, type PullFacts } from "./branch-names.js";
import { ThreadStore } from "./store.js";

export async function getPull(api: Api, number: number): Promise<PullFacts | undefined> {
  return (await api.octokit.pulls.get({ ...api.repo, pull_number: number }).catch(ifMissing))?.data;
}

export async function threadOfBranch(services: ThreadServices, pull: PullFacts): Promise<ThreadStore | undefined> {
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
  /** Set for the pull request of an issue's run, when that is what was asked about. */
  runsPull?: PullFacts;
}

/** The thread that an issue or pull request belongs to. A new one exists only in memory until it is saved. */
export async function locate(services: ThreadServices, number: number): Promise<Located> {
  const own = await ThreadStore.open(services, number);
  if (own && (own.thread.kind === "issue" || own.run)) return { store: own };
  const pull = await getPull(services.api, number);
  if (!pull) return { store: own ?? ThreadStore.create(services, number, "issue") };
  const issue = await threadOfBranch(services, pull);
  if (issue && !own && ownsPull(issue, pull)) return { store: issue, runsPull: pull };
  const store = own ?? ThreadStore.create(services, number, "pull");
  // An earlier run's pull request: what its issue's thread did there must not be done again.
  if (!own) for (const key of issue?.thread.handled ?? []) store.note({ type: "handled", key });
  return { store, pull };
}
